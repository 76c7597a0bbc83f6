"""Read a formula by recursive descent. The text only ever selects from the tables here."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import sympy as sp

from deviates.symbolic._problem import LARGEST_POWER

MOST_CHARACTERS = 1000
MOST_BRACKETS = 12
MOST_OPERATIONS = 100
MOST_TERMS = 2000
_LARGEST_NUMBER = 10**400

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(rf"{_NUMBER}|[^\W\d]\w*|\*\*|[<>:]=|\S")
_TYPOGRAPHY = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "\N{MULTIPLICATION SIGN}": "*",
        "\N{MIDDLE DOT}": "*",
        "\N{TILDE OPERATOR}": "~",
        "≤": "<=",
        "≥": ">=",
        "²": "^2 ",
        "³": "^3 ",
        "π": " pi ",
        "√": " sqrt ",
        "∞": " inf ",
        "[": "(",
        "]": ")",
    }
)


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    # SymPy would work out 9^9^9, or exp(9^9 log(9)), digit by digit.
    if base != sp.E or exponent.has(sp.log):
        for number in exponent.atoms(sp.Rational):
            if abs(number) > LARGEST_POWER:
                raise ValueError(f"powers up to {LARGEST_POWER} are supported, got {number}")
    return base**exponent


def _terms(expr: sp.Basic) -> int:
    """Return how many terms `expr` can have once it is multiplied out."""
    if expr.is_Pow and expr.exp.is_Rational:
        power = max(int(abs(expr.exp)), 1)
        return math.comb(power + _terms(expr.base) - 1, power)
    counts = map(_terms, expr.args)
    return sum(counts) if expr.is_Add else math.prod(counts) if expr.is_Mul else 1


CONSTANTS = {"pi": sp.pi, "e": sp.E}
_WAVES = [a + wave + h for a in ("", "a") for wave in ("sin", "cos", "tan") for h in ("", "h")]
_PLAIN = (*_WAVES, "cot", "sec", "csc", "sqrt", "sign", "floor", "frac", "erf", "erfc", "erfinv")
# Each function, with the numbers of arguments that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., sp.Expr], tuple[int, ...]]] = {
    **{name: (getattr(sp, name), (1,)) for name in _PLAIN},
    **{f"arc{name}": (getattr(sp, f"a{name}"), (1,)) for name in ("sin", "cos", "tan")},
    "exp": (lambda x: _power(sp.E, x), (1,)),
    "ln": (sp.log, (1,)),
    "log": (sp.log, (1, 2)),
    "log2": (lambda x: sp.log(x, 2), (1,)),
    "log10": (lambda x: sp.log(x, 10), (1,)),
    "abs": (sp.Abs, (1,)),
    "atan2": (sp.atan2, (2,)),
    "mod": (sp.Mod, (2,)),
    "min": (sp.Min, (2, 3)),
    "max": (sp.Max, (2, 3)),
}
_INFINITY = ("inf", "infinity", "oo")
_RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}


class Reader:
    """A cursor in one statement. `known` gives the meaning of names; others go in `unknown`."""

    def __init__(self, text: str, known: Mapping[str, sp.Expr]) -> None:
        if len(text) > MOST_CHARACTERS:
            raise ValueError(f"a statement can have {MOST_CHARACTERS} characters, got {len(text)}")
        self._text, self._known = text, known
        self._tokens = ["", *_TOKEN.findall(text.translate(_TYPOGRAPHY))[::-1]]
        self.ends_in_a_square = self._tokens[1:4] in ([")", "2", "^"], [")", "2", "**"])
        self.unknown: set[sp.Symbol] = set()
        self._depth, self._within_bars = 0, False

    @property
    def next(self) -> str:
        return str(self._tokens[-1])

    def fail(self, reason: str) -> NoReturn:
        raise ValueError(f"cannot read {self._text!r}: {reason}")

    def _expected(self, what: str) -> NoReturn:
        self.fail(f"expected {what}, got {repr(self.next) if self.next else 'the end'}")

    def accept(self, *tokens: str) -> str | None:
        """Take the next token if it is one of `tokens`."""
        return self._tokens.pop() if self.next in tokens else None

    def expect(self, *tokens: str) -> str:
        """Take the next token, which must be one of `tokens`. The end is the empty one."""
        if self.next not in tokens:
            self._expected(" or ".join(repr(token) if token else "the end" for token in tokens))
        return str(self._tokens.pop())

    def name(self) -> str:
        if not self.next[:1].isalpha():
            self._expected("a name")
        return str(self._tokens.pop())

    def listed(self, item: Callable[[], Any]) -> list[Any]:
        """Read one or more items with commas between them."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def condition(self) -> sp.Basic:
        """Read a chain of inequalities, such as 0 < x < y."""
        left, links = self._bound(), []
        while relation := self.accept(*_RELATIONS):
            right = self._bound()
            links.append(self._built(_RELATIONS[relation], left, right))
            left = right
        if not links:
            self._expected("an inequality")
        return sp.And(*links)

    def _bound(self) -> sp.Expr:
        sign = self.accept("+", "-") if self._tokens[-2:][0] in _INFINITY else None
        return (-sp.oo if sign == "-" else sp.oo) if self.accept(*_INFINITY) else self.formula()

    def formula(self) -> sp.Expr:
        total = self._product()
        while self.next in ("+", "-"):
            total = self._built(sp.Add, total, self._product())
        return total

    def _product(self) -> sp.Expr:
        product, divided = self._signed(), False
        while True:
            if operator := self.accept("*", "/"):
                factor, divided = self._signed(), operator == "/"
            elif self._starts_a_factor():
                if divided:
                    self.fail("a/b c is ambiguous; write a/(b c) or a/b*c")
                factor = self._raised()
            else:
                return product
            product = self._built(sp.Mul, product, 1 / factor if divided else factor)

    def _starts_a_factor(self) -> bool:
        opens = self.next == "(" or (self.next == "|" and not self._within_bars)
        return opens or self.next[:1].isalpha()

    def _signed(self) -> sp.Expr:
        sign = 1
        while operator := self.accept("+", "-"):
            sign = -sign if operator == "-" else sign
        return sign * self._raised()

    def _raised(self) -> sp.Expr:
        self._depth += 1
        if self._depth > MOST_BRACKETS:
            self.fail(f"brackets and powers can nest {MOST_BRACKETS} deep")
        value = self._atom()
        if self.accept("^", "**"):
            value = self._built(_power, value, self._signed())
        self._depth -= 1
        return value

    def _atom(self) -> sp.Expr:
        if re.fullmatch(_NUMBER, self.next):
            digits, _, exponent = self._tokens.pop().lower().partition("e")
            scale = self._built(_power, sp.Integer(10), sp.Integer(int(exponent or 0)))
            return self._built(sp.Mul, sp.Rational(digits), scale)
        if bracket := self.accept("(", "|"):
            (inner,) = self._enclosed(bracket, lambda: [self.formula()])
            return inner if bracket == "(" else abs(inner)
        if not self.next[:1].isalpha():
            self._expected("a number, a name or a bracket")
        name = self.name()
        if name in self._known or name in CONSTANTS:
            return self._known.get(name, CONSTANTS.get(name))
        if name in _INFINITY:
            self.fail(f"{name} can only be the end of a support, as in 0 < x < {name}")
        if name.lower() not in FUNCTIONS:
            if self.next == "(":
                self.fail(f"{name} is not a known function; for a product write {name}*(...)")
            self.unknown.add(symbol := sp.Symbol(name, real=True))
            return symbol
        function, counts = FUNCTIONS[name.lower()]
        if self.accept("("):
            arguments = self._enclosed("(", lambda: self.listed(self.formula))
        else:
            # ln x is plain, but ln x^2 and sin x/2 can each be read in two ways.
            if self._starts_a_factor() and self.next == "|":
                arguments = [self._atom()]
            else:
                arguments = [self._known[self.name()]] if self.next in self._known else []
            if not arguments or self.next in ("^", "**", "*", "/") or self._starts_a_factor():
                self.fail(f"{name} needs brackets, as in {name}(x)")
        if len(arguments) not in counts:
            self.fail(
                f"{name} takes {' or '.join(map(str, counts))} arguments, got {len(arguments)}"
            )
        return self._built(function, *arguments)

    def _enclosed(self, bracket: str, contents: Callable[[], list[sp.Expr]]) -> list[sp.Expr]:
        outside, self._within_bars = self._within_bars, bracket == "|"
        values = contents()
        self.expect("|" if self._within_bars else ")")
        self._within_bars = outside
        return values

    def _built(self, function: Callable[..., sp.Basic], *arguments: sp.Expr) -> sp.Expr:
        """Apply `function`, keeping the result small enough that the next step is quick too."""
        try:
            value = function(*arguments)
        except (ValueError, TypeError, ZeroDivisionError) as error:
            self.fail(str(error))
        if isinstance(value, sp.Expr) and value.has(sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo):
            self.fail("a part of it is infinite or not a real number")
        if sum(not part.is_Atom for part in sp.preorder_traversal(value)) > MOST_OPERATIONS:
            self.fail(f"written out in full, a formula can have {MOST_OPERATIONS} operations")
        if _terms(value) > MOST_TERMS:
            self.fail(f"multiplied out, a formula can have {MOST_TERMS} terms")
        too_long = any(max(abs(n.p), n.q) > _LARGEST_NUMBER for n in value.atoms(sp.Rational))
        if too_long or (value.is_number and abs(value.evalf(5)) > _LARGEST_NUMBER):
            self.fail("numbers can have 400 digits")
        return value
