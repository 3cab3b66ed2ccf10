"""Make private each thread that has called an MCP server. Only a trusted one used to do that."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

threads = sa.table("threads", sa.column("id"), sa.column("private", sa.Boolean))
requests = sa.table("requests", sa.column("id"), sa.column("thread_id"))
actions = sa.table("actions", sa.column("thread_id"), sa.column("tool", sa.Text))
model_calls = sa.table("model_calls", sa.column("request_id"), sa.column("tools"))


def upgrade() -> None:
    # An action's tool is SERVER.TOOL. A call without a card is known only as SERVER__TOOL.
    with_card = sa.select(actions.c.thread_id).where(actions.c.tool.contains("."))
    without = (
        sa.select(requests.c.thread_id)
        .join(model_calls, model_calls.c.request_id == requests.c.id)
        .where(sa.cast(model_calls.c.tools, sa.Text).contains("__", autoescape=True))
    )
    called = threads.c.id.in_(with_card) | threads.c.id.in_(without)
    op.execute(threads.update().where(called).values(private=True))
