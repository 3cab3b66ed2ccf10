"""Commands that connect the accounts and the model, and test them."""

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

import typer
from pydantic import BaseModel

from approvals_ui.connecting import TICKET, Check, Consent, Listing, Preset, Question, SetupResult
from assistant.errors import Invalid, NotFound, Refusal
from countersign.cli.terminal import say, say_json
from countersign.connecting.checks import check_channels
from countersign.connecting.parts import PARTS
from countersign.connecting.presets import PRESETS
from countersign.connecting.setup import Setup
from countersign.sources import read_sources

_NOTHING = "-"
_DISCONNECT = "disconnect"


class Report(BaseModel):
    ok: bool
    checks: list[Check]


def setup(
    preset: Annotated[str | None, typer.Argument(help=f"One of {', '.join(PRESETS)}.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="PART", help="Use the preset for this part only.")
    ] = None,
    disconnect: Annotated[
        str | None, typer.Option(metavar="PART", help=f"One of {', '.join(PARTS)}.")
    ] = None,
) -> None:
    """Connect your accounts and a model. Each is tested before it is saved."""
    core = Setup()
    if disconnect:
        _disconnect(core, disconnect)
    elif not preset:
        _menu(core)
    elif preset not in PRESETS:
        raise NotFound(f"There is no such preset. Name one of {', '.join(PRESETS)}.")
    elif not _connect(core, PRESETS[preset], only or list(PRESETS[preset].servers)):
        raise typer.Exit(1)
    else:
        _say_overview(core)


def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    notify: Annotated[
        bool, typer.Option("--notify", help="Send a test notification to each channel.")
    ] = False,
) -> None:
    """Test the model, each account and each channel. Exits with 1 if any of them fails."""
    checks, sources = Setup().doctor(), read_sources()
    if not sources.faults():
        checks += check_channels(sources.usable(), send=notify)
    report = Report(ok=all(check.ok for check in checks), checks=checks)
    if as_json:
        say_json(report)
    else:
        _say_checks(checks)
    raise typer.Exit(0 if report.ok else 1)


def _menu(core: Setup) -> None:
    choices = {name: preset.title for name, preset in PRESETS.items()}
    choices[_DISCONNECT] = "Disconnect an account, or use no model"
    numbers = dict(enumerate(choices, 1))
    while True:
        _say_overview(core)
        say("")
        for number, name in numbers.items():
            say(f"  {number:>2}  {choices[name]}")
        typed = _prompt("\nChoose a number, or press Enter to finish").strip()
        if not typed:
            return
        name = numbers.get(int(typed), "") if typed.isdecimal() else typed
        try:
            if name == _DISCONNECT:
                _disconnect(core, _prompt(f"Which of {', '.join(PARTS)}").strip())
            elif name in PRESETS:
                _connect(core, PRESETS[name], _ask_parts(PRESETS[name]))
            else:
                say(f"Choose one from 1 to {len(numbers)}.")
        except Refusal as refusal:
            say(str(refusal))


def _ask_parts(preset: Preset) -> list[str]:
    parts = list(preset.servers)
    while len(parts) > 1:
        chosen = _prompt("Use it for", ", ".join(parts)).lower().replace(",", " ").split()
        if chosen and set(chosen) <= set(parts):
            return chosen
        say(f"Name one or more of {', '.join(parts)}.")
    return parts


def _connect(core: Setup, preset: Preset, parts: Collection[str]) -> bool:
    preset.check_parts(parts)
    say(f"\n{preset.title}. {preset.note}")
    for remark in core.remarks(preset):
        say(remark)
    every = tuple(each for each in preset.asks(parts) if sys.stdin.isatty() or not each.aside)
    offered, questions = core.answers(preset, parts), every
    answers = {each.name: offered[each.name] for each in questions if each.name in offered}
    while True:
        try:
            if preset.provider:
                _ask_for_model(core, preset, questions, answers)
            else:
                _ask_all(questions, answers)
            if parts and not preset.google:
                say("Testing...")
            result = core.connect(preset, parts, answers)
        except Invalid as invalid:
            questions = tuple(q for q in every if q.name in invalid.fields)
            if not questions:
                raise
            for question in questions:
                say(f"! {question.label}: {invalid.fields[question.name]}")
            continue
        outcome = _sign_in(core, result) if isinstance(result, Consent) else result
        _say_checks(outcome.checks)
        if outcome.saved:
            say("\n".join(["Saved.", *outcome.notes]))
            return True
        if not typer.confirm("Nothing was saved. Change the answers?", default=True):
            return False
        questions = every


def _ask_all(questions: Sequence[Question], answers: dict[str, str]) -> None:
    """A script may leave out the last answers, if they are optional. They stay as offered."""
    for number, question in enumerate(questions):
        try:
            answers[question.name] = _ask(question, answers)
        except typer.Abort as abort:
            ran_out = isinstance(abort.__context__, EOFError) and not sys.stdin.isatty()
            if not (ran_out and number and all(each.optional for each in questions[number:])):
                raise
            return


def _ask_for_model(
    core: Setup, preset: Preset, questions: Collection[Question], answers: dict[str, str]
) -> None:
    *access, model = preset.questions
    earlier = answers.get(TICKET)
    for question in access:
        # A key is kept only for the server that it was typed for, so it follows any server.
        if question in questions or preset.server_question in questions:
            answers[question.name] = _ask(question, answers)
            answers[TICKET] = core.keep_key(preset, answers)
            answers.pop("password", None)
    # A gateway may refuse its list to a key that can chat, so a refused key may be kept.
    if earlier and earlier == answers[TICKET] and all(each.secret for each in questions):
        listing = Listing(note="Type a model's name, to test this key with it.")
    else:
        listing = core.models(preset, answers)
    answers[model.name] = _choose(model, listing, answers)


def _choose(question: Question, listing: Listing, answers: Mapping[str, str]) -> str:
    if not listing.names:
        say(listing.note)
        return _ask(question, answers)
    numbered = {str(number): name for number, name in enumerate(listing.names, 1)}
    for number, name in numbered.items():
        say(f"  {number:>3}  {name}")
    question = replace(question, hint="Choose one that can call tools, by number or by name.")
    while (typed := _ask(question, answers).strip()).isdecimal() and typed not in numbered:
        say(f"! Choose one from 1 to {len(numbered)}.")
    return numbered.get(typed, typed)


def _ask(question: Question, answers: Mapping[str, str]) -> str:
    present = answers.get(question.name, "")
    kept = question.secret and (present or answers.get(TICKET))
    if question.hint and not kept:
        say(f"  {question.hint}")
    if question.secret:
        label = f"{question.label} (hidden{', Enter keeps it' if kept else ''})"
        return _prompt_hidden(label) or present
    if question.control == "lines":
        return _ask_lines(question.label, present)
    clear = f" ({_NOTHING} for none)" if present and question.optional else ""
    typed = _prompt(question.label + clear, present)
    return "" if typed == _NOTHING else typed


def _ask_lines(label: str, present: str) -> str:
    for line in present.splitlines():
        say(f"  | {line}")
    keeps = f" (Enter keeps it, {_NOTHING} for none)" if present else ""
    lines = [_prompt(f"{label}, first line{keeps}")]
    if lines[0] in ("", _NOTHING):
        return "" if lines[0] else present
    try:
        while line := _prompt("Next line, or Enter to finish"):
            lines.append(line)
    except typer.Abort as abort:
        if not isinstance(abort.__context__, EOFError):
            raise
    return "\n".join(lines)


def _sign_in(core: Setup, consent: Consent) -> SetupResult:
    say(f"\nOpen this address in a browser, and allow access:\n\n{consent.url}\n")
    say("A browser on another machine ends at a page that does not load. Copy that page's address.")
    while True:
        try:
            return core.finish(_prompt("Then press Enter, or paste the address"))
        except Invalid as invalid:
            say(f"! {invalid.fields['pasted']}")


def _disconnect(core: Setup, part: str) -> None:
    notes = core.disconnect(part)
    say("\n".join([f"{PARTS[part].title}: its saved settings are removed.", *notes]))


def _prompt(label: str, default: str = "") -> str:
    return str(typer.prompt(label, default=default, show_default=bool(default)))


def _prompt_hidden(label: str) -> str:
    if sys.stdin.isatty():
        return str(typer.prompt(label, default="", show_default=False, hide_input=True))
    # A hidden prompt reads the terminal, and would leave a piped secret for the next question.
    say(f"{label}:")
    if not (line := sys.stdin.readline()):
        raise typer.Abort
    return line.rstrip("\r\n")


def _say_overview(core: Setup) -> None:
    overview = core.overview()
    say("")
    for connection in overview.connections:
        say(f"{connection.title + ':':<10}{connection.description}")
    for line in (*overview.faults, *overview.notes):
        say(f"! {line}")


def _say_checks(checks: Sequence[Check]) -> None:
    for check in checks:
        say(f"{'ok' if check.ok else 'FAILED':<8}{check.title + ':':<10}{check.detail}")
