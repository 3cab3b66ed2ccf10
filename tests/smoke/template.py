"""Prints SmolLM3's chat template as the smoke test needs it. Give it the model's own."""

import sys
from pathlib import Path

WORDS = r'content.lstrip("\n")'
CALLS = r"""
{%- for call in message.tool_calls or [] -%}
{{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
{{- (call.function.arguments | tojson) + '}\n</tool_call>' + ('' if loop.last else '\n') -}}
{%- endfor -%}"""
CHANGES = {
    # It thinks by default, which takes minutes on two cores.
    'set reasoning_mode = "/think"': 'set reasoning_mode = "/no_think"',
    # It leaves the model's tool calls out of the history.
    f"{WORDS} + ": f"{WORDS} -}}}}{CALLS}{{{{- ",
    # The model's card gives it tools without the wrapping that Chat Completions puts around them.
    "(tool | string)": "(tool.function | string)",
    # It gives the machine's date, but the test has a clock of its own.
    'strftime_now("%d %B %Y")': '"06 January 2027"',
}

template = Path(sys.argv[1]).read_text()
for old, new in CHANGES.items():
    assert old in template, f"The template has changed: {old}"
    template = template.replace(old, new)
print(template)
