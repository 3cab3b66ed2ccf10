from tests.support.receiver import notifying, receiver  # noqa: F401
