"""What the doctor says of the notification channels."""

from concurrent.futures import ThreadPoolExecutor

from approvals_ui.connecting import Check
from assistant.errors import Refusal
from assistant.service import Channel
from countersign.links import pages_url
from countersign.settings import Settings
from countersign.wiring import build_channels


def check_channels(settings: Settings, *, send: bool) -> list[Check]:
    url = pages_url(settings)

    def one(channel: Channel) -> Check:
        if not send:
            return _check(f"{channel.name} is valid. Try it with --notify. Links lead to {url}.")
        try:
            channel.send("Countersign: a test", f"This channel works. Links lead to {url}")
        except Refusal as refusal:
            return _check(f"{channel.name}: {refusal}", ok=False)
        return _check(f"{channel.name} took a test notification.")

    with ThreadPoolExecutor() as pool:
        checks = list(pool.map(one, build_channels(settings)))
    return checks or [_check("None is set, so no notifications are sent.")]


def _check(detail: str, *, ok: bool = True) -> Check:
    return Check("channel", "Channel", ok, detail)
