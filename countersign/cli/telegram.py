"""The commands that connect a Telegram bot and pair the owner's chat."""

from datetime import datetime
from typing import Annotated

import typer
from pydantic import BaseModel

from approvals_ui.connecting import Question
from assistant.dates import describe_time
from assistant.errors import Refusal
from assistant.features.chat import messenger_of, pairing
from assistant.service.reading import health
from countersign.cli.prompting import ask
from countersign.cli.terminal import AsJson, open_app, say, show
from countersign.connecting import telegram

app = typer.Typer(help="Ask and decide in a Telegram chat.", no_args_is_help=True)

_NO_BOT = "No bot is connected. Run `countersign telegram connect`."


class Code(BaseModel):
    code: str
    bot: str
    link: str
    expires_at: datetime


class Status(BaseModel):
    connected: bool
    paired_with: str | None


@app.command()
def connect() -> None:
    """Test a bot's token and save it."""
    hint = "In Telegram, send /newbot to @BotFather, who gives you a token."
    result = telegram.connect(ask(Question("token", "The bot's token", hint, secret=True), {}))
    [check] = result.checks
    if not result.saved:
        raise Refusal(f"Nothing was saved. {check.detail}")
    say("\n".join([f"Saved. {check.detail}", *result.notes, "Next: `countersign telegram pair`."]))


@app.command()
def pair(
    yes: Annotated[bool, typer.Option("--yes", help="Make the code without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make the one-time code that pairs your private chat."""
    service = open_app().service
    if not (messenger := messenger_of(service)):
        raise Refusal(_NO_BOT)
    say(pairing.warning(messenger.title), err=True)
    if not yes:
        typer.confirm("Go on?", abort=True, err=True)
    made = pairing.invite(service, messenger)
    until = service.local(made.until)
    text = f"Open {made.link}\nor send {made.code} to {made.bot.name}."
    text += f" It works once, until {until:%H:%M}."
    show(Code(code=made.code, bot=made.bot.name, link=made.link, expires_at=until), text, as_json)
    if not health.worker_is_alive(service):
        say("No worker is running, so nothing listens yet. Start `countersign serve`.", err=True)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Say whose chat is paired."""
    service = open_app().service
    messenger = messenger_of(service)
    paired = pairing.paired(service, messenger) if messenger else None
    text = "No chat is paired. Run `countersign telegram pair`." if messenger else _NO_BOT
    if paired:
        text = f"Paired with {paired.name} since {describe_time(service.local(paired.since))}."
    found = Status(connected=bool(messenger), paired_with=paired.name if paired else None)
    show(found, text, as_json)


@app.command()
def unpair() -> None:
    """Stop using the paired chat, and void any code."""
    pairing.unpair(open_app().service)
    say(pairing.UNPAIRED)


@app.command()
def disconnect() -> None:
    """Unpair, and remove the bot's token."""
    pairing.unpair(open_app().service)
    say("\n".join([pairing.UNPAIRED, *telegram.disconnect()]))
