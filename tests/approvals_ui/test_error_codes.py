"""The table of error codes in docs/api.md is the source's."""

import ast
import re
from importlib import import_module
from operator import attrgetter
from pathlib import Path

from approvals_ui.errors import HTTP_CODES, status_of
from assistant.errors import Refusal

ROOT = Path(__file__).parents[2]
PACKAGES = ("approvals_ui", "assistant", "countersign", "worker")
# No route gets as far as these: only a command, a page, a worker or the start can meet them.
NOT_IN_THE_API = {
    *("backup_damaged", "backup_too_new", "file_error", "file_exists", "too_busy"),
    *("database_encoding", "schema_never_released", "schema_too_new"),
    *("needs_model", "no_draft", "not_asked", "outside_grant"),
    *("bad_team", "model_failed", "outcome_unknown", "unavailable", "unsupported"),
}


def either(node):
    return (node.body, node.orelse) if isinstance(node, ast.IfExp) else (node,)


def codes_given_in(tree):
    """Each expression that is given as a `code`, with the name of the class that gets it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            for name in map(ast.unparse, either(node.func)):
                yield from ((name, k.value) for k in node.keywords if k.arg == "code")
        elif isinstance(node, ast.ClassDef):
            for line in node.body:
                if isinstance(line, ast.Assign) and ast.unparse(line.targets[0]) == "code":
                    yield node.name, line.value


def codes_in_the_source():
    """As pairs of a code and the status that it is answered with."""
    found = {(code, status) for status, code in HTTP_CODES.items()}
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for name, value in codes_given_in(ast.parse(path.read_text("utf-8"))):
            for code in (each.value for each in either(value) if isinstance(each, ast.Constant)):
                kind = attrgetter(name)(import_module(module))
                # A warning has a code too, and so may a function.
                if isinstance(kind, type) and issubclass(kind, Refusal):
                    found.add((code, status_of(kind.__new__(kind))))
    return found


def test_the_docs_list_each_code_that_the_api_can_give_with_its_status():
    table = (ROOT / "docs" / "api.md").read_text("utf-8").split("## Errors")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \| ([\d, ]+) \|", table, re.MULTILINE)
    documented = {(code, int(status)) for code, statuses in rows for status in statuses.split(",")}
    found = codes_in_the_source()
    assert documented == {(code, status) for code, status in found if code not in NOT_IN_THE_API}
    assert {code for code, _ in found} >= NOT_IN_THE_API
