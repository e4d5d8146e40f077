"""The names that a symbol could spell."""

from collections.abc import Iterator
from itertools import permutations, product

from fqi_verify.language.from_latex.atoms import Atom, Row, Shape

_STEMS = {
    r"\epsilon": ("epsilon", "eps", "varepsilon"),
    r"\varepsilon": ("varepsilon", "epsilon", "eps"),
    r"\lambda": ("lam", "lamda", "lambda_", "lmbda", "lambd"),
    r"\phi": ("phi", "varphi"),
    r"\varphi": ("varphi", "phi"),
    r"\vartheta": ("vartheta", "theta"),
    r"\varrho": ("varrho", "rho"),
    r"\ell": ("ell", "l"),
}
_SIGNS = {"+": "_plus_", "-": "_minus_", ",": "_", r"\infty": "inf"}
_MAX_SUFFIXES = 4


def stems(atom: Atom) -> tuple[str, ...]:
    """The likeliest is first."""
    return _STEMS.get(atom.text, (atom.text.lstrip("\\").replace("-", "_"),))


def usual_stem(atom: Atom) -> str:
    return "epsilon" if atom.text == r"\varepsilon" else stems(atom)[0]


def spelt(row: Row) -> str:
    """A script as a part of a name, or nothing if it cannot be one."""
    parts = []
    for atom in row:
        if (
            atom.sup
            or (atom.sub and not spelt(atom.sub))
            or not (atom.is_symbol or atom.shape is Shape.NUMBER or atom.sign in _SIGNS)
        ):
            return ""
        parts.append(_SIGNS.get(atom.sign) or name_of(atom))
    word = "".join(parts).strip("_")
    return word if ("x" + word).isidentifier() else ""


def spellings(stem: str, suffixes: list[str]) -> Iterator[str]:
    """The stem with the suffixes in any order. A number, or a word such as max, needs no underscore."""
    if len(suffixes) > _MAX_SUFFIXES:
        return
    if stem.startswith("lambda") and suffixes:
        stem = "lambda"
    for order in permutations(suffixes):
        joints = [("_", "") if each.isdigit() or each in ("max", "min") else ("_",) for each in order]
        for between in product(*joints):
            yield stem + "".join(joint + each for joint, each in zip(between, order, strict=True))


def name_of(atom: Atom) -> str:
    """The name to bind or declare for a symbol with its marks and its subscript."""
    return "_".join(filter(None, [usual_stem(atom), *atom.marks, spelt(atom.sub)]))
