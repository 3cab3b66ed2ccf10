"""Give triage's drafts a title, and let its mail outlast an outage of the model."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_ENTRY = ["message_id", "sender", "address", "reply_to", "subject", "stage", "verdict", "reason"]
_ENTRY += ["correction", "note", "no_draft", "overtaken", "request_id", "tries"]
entries = sa.table(
    "triage_entries",
    *map(sa.column, _ENTRY),
    sa.column("given_up", sa.Boolean),
    sa.column("arrived_at", sa.DateTime),
)
triage = sa.table(
    "triage",
    sa.column("enabled", sa.Boolean),
    sa.column("inbox_mark"),
    sa.column("since", sa.DateTime),
)
requests = sa.table("requests", *map(sa.column, ["id", "origin", "text", "task"]))

# These rows have no codes, so the sentences of the release that wrote them must tell.
_NOT_SORTED = "It was not sorted"
_OUTAGE = re.compile(
    r"It was not sorted\. The server of the model .*? (refused the API key|denied access"
    r"|says that the account has no credit|does not know this model|is over its rate limit"
    r"|is failing|could not be reached|broke off its answer|did not answer in time)"
)
# The owner was told of each such mail. Older ones they have probably dealt with.
_STILL_NEWS = timedelta(days=7)


def upgrade() -> None:
    op.add_column("model_calls", sa.Column("blame", sa.Text))
    op.add_column("follow_ups", sa.Column("mail_action_id", sa.Text))
    op.add_column("triage", sa.Column("since", sa.DateTime))
    op.add_column("triage_entries", sa.Column("failed_at", sa.DateTime))
    given_up = sa.Column("given_up", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("triage_entries", given_up)
    for name in ("overtaken", "newer_id", "told_in"):
        op.add_column("triage_entries", sa.Column(name, sa.Text))
        op.create_index(f"ix_triage_entries_{name}", "triage_entries", [name])
    op.create_table(
        "triage_outages",
        sa.Column("work", sa.Text, primary_key=True),
        sa.Column("problem", sa.Text, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("retry_at", sa.DateTime, nullable=False),
        sa.Column("needs_probe", sa.Boolean, nullable=False),
        sa.Column("told", sa.Boolean, nullable=False),
    )

    connection = op.get_bind()
    _title_drafts(connection)
    # A nudge's text quotes a subject too, which a later turn would be told as the owner's words.
    nudges = requests.update().where(requests.c.origin == "follow-up", requests.c.task.is_(None))
    connection.execute(
        nudges.values(task="A follow-up drafted a nudge to a mail that had no answer.")
    )
    _mend_entries(connection)
    if state := connection.execute(sa.select(triage)).first():
        if state.inbox_mark:
            since = datetime.fromtimestamp(json.loads(state.inbox_mark)["floor"], UTC)
            connection.execute(triage.update().values(since=since.replace(tzinfo=None)))
        if state.enabled:
            _sort_again(connection)


def _title_drafts(connection: sa.Connection) -> None:
    query = sa.select(requests.c.id, requests.c.text).where(requests.c.origin == "triage")
    for request_id, task in connection.execute(query).all():
        message_id = "".join(re.findall(r"msg_\w+", task)[:1])
        entry = connection.execute(sa.select(entries).where(entries.c.message_id == message_id))
        title = _title(entry.first())
        this = requests.c.id == request_id
        connection.execute(requests.update().where(this).values(text=title, task=task))


def _title(entry: sa.Row[Any] | None) -> str:
    if not entry:
        return "Reply to a mail"
    address = entry.reply_to or entry.address
    name = entry.sender.rpartition(" <")[0] if address == entry.address else ""
    whom = name or address[:80] or "an unnamed sender"
    return f"Reply to {whom}: {entry.subject or '(no subject)'}"


def _mend_entries(connection: sa.Connection) -> None:
    def change(*conditions: sa.ColumnElement[bool], **values: object) -> None:
        connection.execute(entries.update().where(*conditions).values(values))

    columns = entries.c
    change(columns.stage != "unsorted", tries=0)
    change(columns.reason.startswith(_NOT_SORTED), given_up=True)
    # These waited for a running reply to come back.
    waited = columns.stage == "to_withdraw"
    change(waited, columns.note == "You have answered it.", overtaken="answered")
    change(waited, stage="drafted", note="")
    # It may have come from a contact form, so the owner can ask for a draft.
    by_form = (columns.reply_to != "") & (columns.reply_to != columns.address)
    reason = "It is from your own address."
    change(columns.no_draft == "your own mail", by_form, no_draft="", reason=reason)


def _sort_again(connection: sa.Connection) -> None:
    recent = entries.c.arrived_at > datetime.now(UTC).replace(tzinfo=None) - _STILL_NEWS
    untouched = entries.c.correction.is_(None) & entries.c.request_id.is_(None)
    for row in connection.execute(sa.select(entries).where(recent, untouched)).all():
        if _OUTAGE.match(row.reason):
            this = entries.update().where(entries.c.message_id == row.message_id)
            connection.execute(this.values(stage="unsorted", verdict=None, reason=""))
