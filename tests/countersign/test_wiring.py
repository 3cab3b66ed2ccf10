import json
import subprocess
import sys
from pathlib import Path

import sqlalchemy as sa

import countersign

LOADED = """
import json, sys
import countersign.cli
from assistant.ledger.tables import metadata
print(json.dumps([list(metadata.tables), list(sys.modules)]))
"""


def test_a_command_knows_every_table_and_loads_no_langchain(rig):
    root = Path(countersign.__file__).parent.parent
    tables, modules = json.loads(subprocess.check_output([sys.executable, "-c", LOADED], cwd=root))
    with rig.ledger.read() as tx:
        assert {*tables, "alembic_version"} == set(sa.inspect(tx.connection).get_table_names())
    assert [name for name in modules if name.startswith(("langchain", "langgraph"))] == []
