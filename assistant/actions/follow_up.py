from assistant.actions.kind import Outward, Terms


class FollowUp(Outward[Terms]):
    """To be written."""

    tool = "follow_up"
    noun = "FollowUp"
