from assistant.agents.model_calls import Models


class ModelSorter:
    def __init__(self, models: Models) -> None:
        self._models = models
