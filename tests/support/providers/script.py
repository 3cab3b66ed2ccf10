"""What a stand-in is asked and what it answers, in no provider's words."""

import threading
from dataclasses import dataclass, field
from enum import Enum, auto

THOUGHT = "Musing privately"  # begins every thought of every stand-in
HALF = "The first half of"  # the words that come before a failure


@dataclass
class Call:
    name: str
    args: dict
    id: str = ""


def call(name, /, **args):
    return Call(name, args)


class Words:
    """Text in pieces. A function among them is called when the stream gets there."""

    def __init__(self, *pieces):
        self.pieces = pieces


class Failure(Enum):
    # The reply is well formed, and is no answer.
    CUT_OFF = auto()
    CUT_OFF_CALL = auto()
    FILTERED = auto()
    REFUSED = auto()
    EMPTY = auto()
    # The status tells.
    NO_CREDIT = auto()
    FULL_CONTEXT = auto()
    RATE_LIMITED = auto()
    OVERLOADED = auto()
    # The status is 200, and the error follows.
    OVERLOADED_INSIDE = auto()
    NO_CREDIT_INSIDE = auto()
    # The reply does not come to its end.
    BREAKS_OFF = auto()
    SILENT = auto()
    KEEP_ALIVES = auto()
    ENDLESS = auto()


@dataclass
class Turn:
    role: str  # user, assistant or tool
    text: str = ""
    calls: list[Call] = field(default_factory=list)


@dataclass
class Asked:
    model: str
    system: str
    turns: list[Turn]
    tools: dict[str, dict]  # the schema of each
    forced: bool  # whether a tool call is required
    streamed: bool
    body: dict  # as it was sent
    cached: str = ""  # the start of the prompt that was read from a cache
    issued: list[str] = field(default_factory=list)  # the thoughts and signatures of its reply
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def last(self):
        return self.turns[-1].text

    @property
    def text(self):
        return "\n".join([self.system, *(turn.text for turn in self.turns)])

    @property
    def calls(self):
        return [each for turn in self.turns for each in turn.calls]


@dataclass
class Reply:
    pieces: object = ()  # of its text, which may have no end
    calls: list[Call] = field(default_factory=list)
    ending: Failure | None = None
    reason: str = ""  # for an ending that only one provider has, its own word
