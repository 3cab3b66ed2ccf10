class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


class Unknown(Refusal):
    """A method or parameter that the stand-in does not know. It fails the test."""


def bad_request(reason):
    return Refusal(400, f"Bad Request: {reason}")
