from assistant.actions.kind import Outward, Terms


class Remember(Outward[Terms]):
    """To be written."""

    tool = "remember"
    noun = "Remember"
