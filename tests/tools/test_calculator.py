import pytest

from assistant.agents.lookups.calculator import calculate
from assistant.errors import Invalid


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        (" 1_000 *\n 1.19", "1190"),
        ("2 * 3^2", "18"),
        ("2 ** 100", str(2**100)),
        ("1 / 3", "0.333333333333333 (rounded)"),
        ("1.5 ** 1000", "1.23384059690617e+176 (rounded)"),
        ("-7 // 2 + -7 % 2", "-3"),
        ("10 % 3 + 7 // 3", "3"),
        ("1e200 % 7", "2"),
        ("6 × 7 ÷ 2 − 1", "20"),
        ("round(2.675, 2)", "2.68"),
        ("max(sqrt(16), abs(-3), floor(2.5))", "4"),
        ("log(8, 2)", "3 (rounded)"),
        ("cos(pi)", "-1 (rounded)"),
        ("0 * -1", "0"),
    ],
)
def test_arithmetic_is_exact_or_says_that_it_is_not(expression, result):
    assert calculate(None, expression) == result


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("9 ** 9 ** 9 ** 9", "more than 1000 digits"),
        ("1e999999999", "more than 1000 digits"),
        ("exp(1e900)", "more than 1000 digits"),
        ("1 / 0", "divides by zero"),
        ("1 % 0", "divides by zero"),
        ("1 # 2", "cannot be worked out"),
        ("sqrt(-1)", "no value"),
        ("ln(0)", "no value"),
        ("(" * 400 + "1" + ")" * 400, "cannot be worked out"),
        ("-" * 999 + "1", "nested too deeply"),
        ("1+" * 600 + "1", "over 1000 characters"),
        ("__import__('os').getpid()", "cannot be worked out"),
        ("(1).real", "cannot be worked out"),
        ("'a' * 9", "cannot be worked out"),
        ("1,000 + 1", "thousands separators"),
        ("sqrt()", "cannot be worked out"),
        ("", "cannot be worked out"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_too_large_or_no_arithmetic_is_refused_with_its_cause(expression, cause):
    with pytest.raises(Invalid, match=cause):
        calculate(None, expression)
