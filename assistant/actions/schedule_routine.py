from assistant.actions.kind import Outward, Terms


class ScheduleRoutine(Outward[Terms]):
    """To be written."""

    tool = "schedule_routine"
    noun = "ScheduleRoutine"
