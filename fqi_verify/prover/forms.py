"""The forms of a claim of the library: one for each way to read the sets that it is generic in.

A `Set` named X, Y or Z stands for any product of sets, and is spelt out as so many factors. An entry such as
X = "S | S, A" stands for one of these products, and any other text with a `|` then has one part for each.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fqi_verify.derivation import Sorts
from fqi_verify.kernel import KernelError, Sort, finite
from fqi_verify.language import Claim

PRODUCTS = ("X", "Y", "Z")
_PRIVATE = ("FunctionClass", "RandomVariable")

Form = tuple[int, ...]  # the number of factors of each parameter


class Parameter(NamedTuple):
    """A set that a claim is generic in. A class or a random variable has one of its own."""

    name: str
    choices: str = ""

    @property
    def options(self) -> list[list[str]]:
        return [re.findall(r"\w+", option) for option in self.choices.split("|") if option]

    def factors(self, count: int) -> list[str]:
        if not (fitting := [option for option in self.options if len(option) == count]) and self.choices:
            raise KernelError(f"{self.name} is no product of {count} sets")
        return fitting[0] if fitting else _numbered(self.name, count)


def parameters(claim: Claim) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(f"#{name}" if sort in _PRIVATE else name, sort.replace(" ", "") * ("|" in sort))
        for name, sort in claim.given.items()
        if sort in ("Set", *_PRIVATE) or "|" in sort
    )


def own_sorts(generic: Sequence[Parameter], form: Form) -> Sorts:
    """The sorts at which a form is stated and proved."""
    found = [tuple(map(finite, x.factors(count))) for x, count in zip(generic, form, strict=True)]
    return tuple(sorts if x.name in PRODUCTS else sorts[0] for x, sorts in zip(generic, found, strict=True))


def form_of(generic: Sequence[Parameter], sorts: Sorts) -> tuple[Form, dict[Sort, Sort]]:
    """The form that serves some sorts, and the sets to put for its own."""
    factors = [(sort,) if isinstance(sort, Sort) else sort for sort in sorts]
    sets: dict[Sort, Sort] = {}
    for parameter, each in zip(generic, factors, strict=True):
        own = tuple(map(finite, parameter.factors(len(each))))
        if not each or (parameter.choices and own != each):
            raise KernelError(f"{parameter.name} cannot be {each}")
        sets |= {X: Y for X, Y in zip(own, each, strict=True) if X != Y}
    return tuple(map(len, factors)), sets


def spelt_out(claim: Claim, form: Form) -> Claim:
    """The same claim, with several sets in the place of each product, and several names for each element."""
    generic = list(zip(parameters(claim), form, strict=True))
    products = {x.name: x.factors(count) for x, count in generic if count > 1 or x.choices}
    choice = next((x.options.index(products[x.name]) for x, _ in generic if x.choices), 0)
    if not products:
        return claim
    return Claim.from_table(claim.name, _Speller(products, choice).table(claim.table(), {}), claim.origin)


def _numbered(name: str, count: int) -> list[str]:
    stem = name[:-1] if name.endswith("0") else f"{name}_"
    return [name] if count == 1 else [f"{stem}{i}" for i in range(count)]


Names = Mapping[str, list[str]]


def _spelt(text: str, names: Names) -> str:
    return re.sub(r"(?<![\w.])\w+", lambda word: ", ".join(names.get(word[0], [word[0]])), text)


class _Speller(NamedTuple):
    products: Names
    choice: int

    def table(self, keys: Mapping[str, Any], outer: Names) -> dict[str, Any]:
        """A claim or a step."""
        elements, found = dict(outer), dict(keys)
        found |= {key: self._declared(keys[key], elements) for key in ("given", "obtain") if key in keys}
        for key in filter(keys.__contains__, ("assume", "steps", "using", "cases", "take", "unfold")):
            found[key] = [entry for x in keys[key] for entry in self._entries(key, x, elements)]
        if "variables" in keys:
            sets = {
                X: factors * (X in keys["given"] and keys["given"][X] == "Set")
                for X, factors in self.products.items()
            }
            found["variables"] = _spelt(keys["variables"], {**sets, **elements}) or ","
        if "let" in keys:
            found["let"] = {
                _spelt(x, elements): self._text(text, elements) for x, text in keys["let"].items()
            }
        return found | {"show": self._text(keys["show"], elements)}

    def _entries(self, key: str, entry: str | Mapping[str, Any], elements: dict[str, list[str]]) -> list[Any]:
        """An element of a product is taken, or obtained, one factor at a time."""
        if isinstance(entry, str):
            return elements[entry] if key == "take" and entry in elements else [self._text(entry, elements)]
        step = self.table(entry, elements)
        if len(values := list(step.get("obtain", {}).items())) < 2:
            return [step]
        elements.update({name: [x for x, _ in values] for name in entry["obtain"]})
        found: list[dict[str, Any]] = []
        for n, (name, sort) in enumerate(values, 1):
            rest = " ".join(f"for {x} in {X}" for x, X in values[n:])
            own = {"obtain": {name: sort}, "show": f"any(({step['show']}) {rest})" if rest else step["show"]}
            found.append(own if found else step | own)
        return found

    def _declared(self, given: Mapping[str, str], elements: dict[str, list[str]]) -> dict[str, str]:
        found: dict[str, str] = {}
        for name, sort in given.items():
            if name in self.products:
                found |= dict.fromkeys(self.products[name] if sort == "Set" else (), sort)
            elif sort in self.products:
                elements[name] = _numbered(name, len(self.products[sort]))
                found |= zip(elements[name], self.products[sort], strict=True)
            else:
                found[name] = _spelt(sort, self.products)
        return found

    def _text(self, text: str, elements: Names) -> str:
        products = self.products
        text = text.split("|")[self.choice] if "|" in text else text
        text = re.sub(
            r"len\((\w+)\)", lambda m: f"sum(1 for each in {m[1]})" if m[1] in products else m[0], text
        )
        loop = r"for (\w+) in (\w+)\b"
        bound = {x: _numbered(x, len(products[X])) for x, X in re.findall(loop, text) if X in products}

        def loops(m: re.Match[str]) -> str:
            pairs = zip(bound[m[1]], products[m[2]], strict=True) if m[2] in products else [m.groups()]
            return " ".join(f"for {x} in {X}" for x, X in pairs)

        text = re.sub(r"\{(\w+):", lambda m: f"{{({m[1]}):" if m[1] in bound else m[0], text)
        text = re.sub(r"\[[^][]*\]|\([\w, ]*->", lambda m: _spelt(m[0], products), text)
        return _spelt(re.sub(loop, loops, text), {**bound, **elements})
