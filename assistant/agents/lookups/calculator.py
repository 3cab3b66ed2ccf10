"""Arithmetic in decimals. Their digits and their size are bounded, and so is every step's cost."""

import ast
import decimal
import math
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from assistant.actions.fields import Limit
from assistant.actions.lookups import lookup
from assistant.errors import Invalid
from assistant.service.requests.turn import Turn

MAX_CHARACTERS = 1000
DIGITS = 100
SHOWN_DIGITS = 15
MAX_EXPONENT = 1000

Operation = Callable[..., Decimal]


def _through_float(function: Callable[..., float]) -> Operation:
    def apply(*values: Decimal) -> Decimal:
        decimal.getcontext().flags[decimal.Inexact] = True
        return Decimal(function(*values))

    return apply


def _round(value: Decimal, places: Decimal = Decimal()) -> Decimal:
    with decimal.localcontext():  # rounding that was asked for leaves the result exact
        return value.quantize(Decimal(1).scaleb(-places), decimal.ROUND_HALF_UP)


def _through_fractions(function: Callable[[Fraction, Fraction], Fraction | int]) -> Operation:
    """Decimal's // and % round towards zero, unlike Python's integers and every spreadsheet."""

    def apply(left: Decimal, right: Decimal) -> Decimal:
        result = function(Fraction(left), Fraction(right))
        return Decimal(result.numerator) / result.denominator

    return apply


_OPERATORS: dict[type[ast.AST], Operation] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: _through_fractions(operator.floordiv),
    ast.Mod: _through_fractions(operator.mod),
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Operation] = {
    "abs": Decimal.copy_abs,
    "round": _round,
    "floor": lambda value: Decimal(math.floor(value)),
    "ceil": lambda value: Decimal(math.ceil(value)),
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "ln": Decimal.ln,
    "log": lambda value, base=None: value.ln() / base.ln() if base is not None else value.ln(),
    "log10": Decimal.log10,
    **{
        name: _through_float(getattr(math, name))
        for name in ("sin", "cos", "tan", "asin", "acos", "atan")
    },
}
_CONSTANTS = {"pi": _through_float(lambda: math.pi), "e": Decimal(1).exp}
# Python would drop all that follows a #.
_SIGNS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "#": "?"})
_GRAMMAR = (
    "Use numbers with no units or thousands separators, + - * / // % **, brackets, "
    f"{', '.join(_CONSTANTS)} and the functions {', '.join(_FUNCTIONS)}."
)


@lookup(reads=None)
def calculate(
    turn: Turn,
    expression: Annotated[str, Limit(MAX_CHARACTERS)],
) -> str:
    """Work out arithmetic, written as in Python. Angles are in radians, and log is natural."""
    if len(expression) > MAX_CHARACTERS:
        raise Invalid({"expression": f"It has over {MAX_CHARACTERS} characters. Do it in parts."})
    source = " ".join(expression.translate(_SIGNS).split())
    try:
        with decimal.localcontext(prec=DIGITS, Emax=MAX_EXPONENT, Emin=-MAX_EXPONENT) as context:
            context.clear_flags()
            return _written(+_value(ast.parse(source, mode="eval").body, source), context)
    except ZeroDivisionError:
        fault = "It divides by zero."
    except decimal.Overflow:
        fault = f"A number in it has more than {MAX_EXPONENT} digits."
    except ArithmeticError:
        fault = "It has no value among the real numbers."
    except (RecursionError, MemoryError):
        fault = "It is nested too deeply. Do it in parts."
    except (SyntaxError, TypeError, ValueError):
        fault = f"It cannot be worked out. {_GRAMMAR}"
    raise Invalid({"expression": fault})


def _value(node: ast.expr, source: str) -> Decimal:
    match node:
        case ast.Constant(value=float()):  # as it was written, not as its nearest float
            result = +Decimal(str(ast.get_source_segment(source, node)))
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            result = +Decimal(number)
        case ast.Name(name) if name in _CONSTANTS:
            result = _CONSTANTS[name]()
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            result = _OPERATORS[type(sign)](_value(operand, source))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            result = _OPERATORS[type(sign)](_value(left, source), _value(right, source))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            result = _FUNCTIONS[name](*(_value(each, source) for each in arguments))
        case _:
            raise SyntaxError
    if not result.is_finite():
        raise ArithmeticError
    return result


def _written(result: Decimal, context: decimal.Context) -> str:
    if inexact := context.flags[decimal.Inexact]:
        context.prec = SHOWN_DIGITS
    result = (result + 0).normalize()
    text = f"{result:f}" if abs(result.adjusted()) < context.prec else f"{result:e}"
    return f"{text} (rounded)" if inexact else text
