"""Arithmetic expressions from users.

The text is parsed as Python, and a new one is written from the few kinds of node that are allowed. Only that is
compiled. It has no loops, strings or integer powers, so it reaches nothing and runs in time linear in its length.
"""

import ast
import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from random import Random
from sys import float_info
from typing import Any, NoReturn

from ..core.errors import InputError, unknown
from .distributions import PLAIN_EXPONENTIAL, distributions, exponential_code, exponential_scope

MAX_LENGTH = 2000
MAX_DEPTH = 90

CONSTANTS = {"pi": math.pi, "true": 1.0, "false": 0.0}
_OF_ONE = "sqrt exp log log10 log2 sin cos tan asin acos atan sinh cosh tanh floor ceil"
FUNCTIONS: dict[str, tuple[Callable[..., Any], range]] = {
    **{name: (getattr(math, name), range(1, 2)) for name in _OF_ONE.split()},
    **{name: (getattr(math, name), range(2, 3)) for name in ("pow", "atan2", "hypot")},
    **{function.__name__: (function, range(1, 2)) for function in (abs, round)},
    **{function.__name__: (function, range(2, MAX_LENGTH)) for function in (min, max)},
}
_DRAWS = {
    **{name: range(n := draw.__code__.co_argcount, n + 1) for name, draw in distributions(Random(0)).items()},
    "exponential": range(1, 2),
    "discrete": range(2, MAX_LENGTH, 2),
    "empirical": range(2, MAX_LENGTH),
}
_SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.UAdd: "+", ast.USub: "-", ast.Not: "not", ast.And: "and", ast.Or: "or"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
_EVALUATE = """
def evaluate(entity=()):
    try:
        value = {code} + 0.0
    except (ArithmeticError, ValueError) as error:
        refuse(error)
    except TypeError:
        refuse_gap(entity)
    if value >= {lowest!r} and value < 1e999:
        return value
    refuse(f"the result is {{value}}")
"""


class Expression:
    """A checked expression. It lists the `names` and the entity's `attributes` that it uses."""

    def __init__(self, text: str, *, find_thresholds: bool = False) -> None:
        """With `find_thresholds`, comparisons of `time` call the function `compared_time` that `compile` is given."""
        self._finds_thresholds = find_thresholds
        if len(text) > MAX_LENGTH:
            raise InputError(f"an expression has at most {MAX_LENGTH} characters")
        self.text = " ".join(text.replace("^", "**").split())
        self.names: dict[str, ast.AST] = {}
        self.attributes: dict[str, ast.AST] = {}
        self.draws = False
        self.thresholds: list[Expression] = []
        """What `time` is compared with, where that does not depend on the time."""
        self._varying_parts = 0
        for column, character in enumerate(self.text):
            if not " " <= character <= "~" or character in "#'\"\\":
                raise self._marked(f"the character {character!r} is not allowed", column)
        try:
            self.tree = ast.parse(self.text, mode="eval").body
        except SyntaxError as error:
            hint = "this is not an expression. A conditional reads: a if condition else b"
            raise self._marked(hint, (error.offset or len(self.text) + 1) - 1) from None
        except (RecursionError, MemoryError):
            raise self._marked("this is nested too deeply", 0) from None
        self._template = self._write(self.tree, 0)

    @property
    def follows_time(self) -> bool:
        """Whether it changes with the time other than at its thresholds."""
        return "time" in self.names

    def require(self, names: Sequence[str], attributes: Sequence[str]) -> None:
        """Refuse any other name or attribute."""
        for used, known, what in ((self.names, names, "name"), (self.attributes, attributes, "attribute")):
            for name, node in used.items():
                if name not in known:
                    raise self._refusal(f"{unknown(what, name, known)} New ones are made at build time", node)

    def compile(
        self,
        label: str,
        names: Mapping[str, float | Callable[[], float]],
        attributes: Sequence[str],
        stream: Random,
        *,
        is_time: bool,
    ) -> Callable[..., float]:
        """A function of an entity, which is a sequence of the values of `attributes`, with None for any it lacks."""

        def refuse(cause: object) -> NoReturn:
            needed = "finite and not negative" if is_time else "finite"
            raise InputError(f"{label} = {self.text!r}: {cause}. Make it give a number that is {needed}") from None

        def refuse_gap(entity: Sequence[float | None]) -> NoReturn:
            lacking = next(name for name in self.attributes if entity[attributes.index(name)] is None)
            raise InputError(f"{label} = {self.text!r}: an entity has no {lacking}. Give its source entity.{lacking}")

        self.require(list(names), attributes)
        fields = {f"n_{name}": f"n_{name}()" if callable(names[name]) else f"n_{name}" for name in self.names}
        fields.update({f"a_{name}": f"+entity[{attributes.index(name)}]" for name in self.attributes})
        scope = {**_scope(), **distributions(stream), **exponential_scope(stream)}
        scope.update({f"n_{name}": value for name, value in names.items()})
        scope.update({each.__name__: each for each in (refuse, refuse_gap, ArithmeticError, ValueError, TypeError)})
        if PLAIN_EXPONENTIAL.fullmatch(self._template):  # it cannot fail, and the checks would take as long as it does
            return eval(f"lambda entity=(): {self._template}", scope)  # type: ignore[no-any-return]
        exec(_compiled(self._template.format_map(fields), 0.0 if is_time else -float_info.max), scope)
        evaluate: Callable[..., float] = scope["evaluate"]
        return evaluate

    def _write(self, node: ast.expr, depth: int) -> str:
        """The code for a node. A constant one is worked out now, so that 9**9**9 is refused before the run."""
        if depth > MAX_DEPTH:
            raise self._refusal(f"this is nested more than {MAX_DEPTH} deep", node)
        varying_before = self._varying_parts
        code = self._spell(node, lambda child: self._write(child, depth + 1))
        if self._varying_parts > varying_before:
            return f"({code})"
        try:
            value = float(eval(code, _scope()))
        except (ArithmeticError, ValueError) as error:
            raise self._refusal(f"this has no value ({error})", node) from None
        if not math.isfinite(value):
            raise self._refusal("this is too large", node)
        return f"({value!r})"

    def _spell(self, node: ast.expr, write: Callable[[ast.expr], str]) -> str:
        match node:
            case ast.Constant(value=int() | float() as number):
                return repr(float(number)) if abs(number) < float_info.max else "1e999"
            case ast.Name(id=name) if name in CONSTANTS:
                return repr(CONSTANTS[name])
            case ast.Name(id=name) if name[0] != "_" and name != "entity" and name not in FUNCTIONS | _DRAWS:
                self._varying_parts += 1
                self.names.setdefault(name, node)
                return f"{{n_{name}}}"
            case ast.Attribute(value=ast.Name(id="entity"), attr=name) if name[0] != "_":
                self._varying_parts += 1
                self.attributes.setdefault(name, node)
                return f"{{a_{name}}}"
            case ast.BinOp(op=ast.Pow()):
                return f"pow({write(node.left)}, {write(node.right)})"
            case ast.BinOp() if type(node.op) in _SYMBOLS:
                return f"{write(node.left)} {_SYMBOLS[type(node.op)]} {write(node.right)}"
            case ast.UnaryOp() if type(node.op) in _SYMBOLS:
                return f"{_SYMBOLS[type(node.op)]} {write(node.operand)}"
            case ast.BoolOp():
                return f" {_SYMBOLS[type(node.op)]} ".join(map(write, node.values))
            case ast.Compare() if all(type(op) in _SYMBOLS for op in node.ops):
                sides = [node.left, *node.comparators]
                first, *rest = (self._compared(side, sides) or write(side) for side in sides)
                return first + "".join(f" {_SYMBOLS[type(op)]} {right}" for op, right in zip(node.ops, rest))
            case ast.IfExp():
                return f"{write(node.body)} if {write(node.test)} else {write(node.orelse)}"
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                self._check_call(name, node)
                if name == "exponential":
                    return exponential_code(write(node.args[0]))
                return f"{name}({'lambda: ' * (name == 'truncated')}{', '.join(map(write, node.args))})"
        raise self._refusal("this is not allowed. Use numbers, names, entity.attribute, operators and functions", node)

    def _compared(self, side: ast.expr, sides: list[ast.expr]) -> str:
        """The code for `time` as a side of a comparison whose other sides are its thresholds, or else nothing."""
        if not (self._finds_thresholds and isinstance(side, ast.Name) and side.id == "time"):
            return ""
        others = [Expression(ast.unparse(other)) for other in sides if other is not side]
        if any(other.follows_time for other in others):
            return ""
        self.thresholds += others
        self._varying_parts += 1
        return "n_compared_time()"

    def _check_call(self, name: str, node: ast.Call) -> None:
        if name in _DRAWS:
            self._varying_parts += 1
            self.draws = True
            counts = _DRAWS[name]
        elif name in FUNCTIONS:
            counts = FUNCTIONS[name][1]
        else:
            raise self._refusal(str(unknown("function", name, [*_DRAWS, *FUNCTIONS])), node.func)
        if len(node.args) not in counts:
            wanted = "pairs of" if counts.step == 2 else f"{counts[0]}{' or more' * (len(counts) > 1)}"
            raise self._refusal(f"{name} takes {wanted} arguments", node)

    def _refusal(self, reason: str, node: Any) -> InputError:
        return self._marked(reason, node.col_offset, node.end_col_offset - node.col_offset)

    def _marked(self, reason: str, column: int, width: int = 1) -> InputError:
        start = max(0, column - 40)
        excerpt = self.text[start : start + 100]
        marks = (" " * (column - start) + "^" * width)[: len(excerpt) + 1]
        return InputError(f"at column {column + 1}, {reason}\n  {excerpt}\n  {marks}")


@lru_cache(maxsize=256)  # a block asks many times while it is set up
def parsed(text: str) -> Expression:
    """The expression for a text."""
    return Expression(text)


@lru_cache(maxsize=256)  # each lane of a Formula asks again
def _compiled(code: str, lowest: float) -> Any:
    return compile(_EVALUATE.format(code=code, lowest=lowest), "<string>", "exec")


def _scope() -> dict[str, Any]:
    return {"__builtins__": {}, **{name: function for name, (function, _) in FUNCTIONS.items()}}
