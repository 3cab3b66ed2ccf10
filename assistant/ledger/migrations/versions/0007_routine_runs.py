"""Keep a routine's runs, so that its failures are counted from them, and give a pause a code."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

routines = sa.table("routines", *map(sa.column, ["id", "text", "paused", "failures"]))
runs = sa.table("routine_runs", *map(sa.column, ["request_id", "routine_id", "told"]))
requests = sa.table("requests", *map(sa.column, ["seq", "id", "origin", "text", "status"]))
bulletins = sa.table("bulletins", *map(sa.column, ["key", "title", "path"]))


def upgrade() -> None:
    op.add_column("routine_runs", sa.Column("told", sa.Text, nullable=False, server_default=""))
    op.create_index("ix_routine_runs_told", "routine_runs", ["told"])
    op.create_index("ix_routine_runs_routine_id", "routine_runs", ["routine_id"])
    op.add_column(
        "routines", sa.Column("resumed_seq", sa.BigInteger, nullable=False, server_default="0")
    )

    connection = op.get_bind()
    for routine in connection.execute(sa.select(routines).where(routines.c.failures > 0)).all():
        # A run's row went once it was told of. Its text is the routine's, which never changed.
        failed = sa.select(requests.c.id).where(
            requests.c.origin == "routine",
            requests.c.text == routine.text,
            requests.c.status == "failed",
            requests.c.id.not_in(sa.select(runs.c.request_id)),
        )
        latest = failed.order_by(requests.c.seq.desc()).limit(routine.failures)
        for request_id in connection.scalars(latest).all():
            row = {"request_id": request_id, "routine_id": routine.id, "told": "failed"}
            connection.execute(runs.insert().values(row))
            # A bulletin about a pause is found by its routine's row once the pause is over.
            pause = (bulletins.c.key == f"routine:{request_id}", bulletins.c.path == "/routines")
            op.execute(bulletins.update().where(*pause).values(path=f"/routines#{routine.id}"))
    # Other failures count for nothing, but a retry must still replace their bulletins.
    others = sa.select(requests.c.id, sa.literal(""), requests.c.status).where(
        requests.c.origin == "routine",
        requests.c.status == "failed",
        requests.c.id.not_in(sa.select(runs.c.request_id)),
    )
    op.execute(runs.insert().from_select(["request_id", "routine_id", "told"], others))
    done = sa.select(sa.literal("routine:") + requests.c.id).where(requests.c.status == "done")
    op.execute(
        bulletins.update().where(bulletins.c.key.in_(done)).values(title="A routine has run")
    )
    code = sa.case(
        (routines.c.paused.like("It failed%"), "failures"),
        (routines.c.paused.like("It came back%"), "restore"),
        else_="owner",
    )
    connection.execute(routines.update().where(routines.c.paused.is_not(None)).values(paused=code))
    op.drop_column("routines", "failures")
