"""A model that proposes what a request's markers stand for. It keeps no state."""

import json
import re
from collections.abc import Callable

from benchmarks.chaos.evidence import Json
from benchmarks.chaos.plan import MARKER, Job
from tests.support.model_server import Http, ModelServer, call


class Model(ModelServer):
    def __init__(self, call_for: Callable[[str], tuple[str, Json]]) -> None:
        super().__init__()
        self._call_for = call_for

    def reply(self, request: Json) -> Http:
        message: Json = {"role": "assistant", "content": "That is all."}
        if calls := self._calls(request):
            numbered = [each | {"id": f"call_{number}"} for number, each in enumerate(calls)]
            message |= {"content": None, "tool_calls": numbered}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        completion = {"id": "same", "object": "chat.completion", "model": "m", "choices": [choice]}
        return Http(200, json.dumps(completion | {"usage": self.usage}))

    def _calls(self, request: Json) -> list[Json]:
        messages = request["messages"]
        if any(each["role"] == "tool" for each in messages):
            return []
        asked = json.dumps([each["content"] for each in messages if each["role"] == "user"])
        if task := re.search(f"Your task is ({MARKER})", asked):
            tool, args = self._call_for(task[1])
            return [call(tool, **args)]
        return [
            call(
                "manage_email" if marker[0] in (Job.MAIL, Job.FILING) else "schedule_event",
                request=f"Your task is {marker}.",
            )
            for marker in dict.fromkeys(re.findall(MARKER, asked))
        ]
