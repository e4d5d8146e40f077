"""A user's names as symbols. A name is an identifier, so none can be read as a command."""

import re
from collections import Counter
from collections.abc import Collection

_LETTERS = (
    "αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi "
    "ρrho σsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma "
    "ΦPhi ΨPsi ΩOmega"
)
GREEK = {entry[0]: "\\" + entry[1:] for entry in _LETTERS.split()}

_SPELT = {command[1:]: command for command in GREEK.values()} | {
    "eps": r"\varepsilon",
    "lam": r"\lambda",
    "lamda": r"\lambda",
}
_DECORATIONS = {
    "hat": r"\hat{%s}",
    "bar": r"\bar{%s}",
    "tilde": r"\tilde{%s}",
    "star": r"%s^\ast",
    "prime": "%s'",
}


def symbols(names: Collection[str], sequences: Collection[str]) -> dict[str, str]:
    """A different symbol for each name: `pi_hat` gets a hat, `f0` a subscript, and a word is upright.

    A name is spelt out where its symbol would be another's, or that of a member of one of `sequences`.
    """
    nice = {
        name: spelt_out(name) if _parts(name)[0] in sequences and _is_index(name) else _symbol(name)
        for name in names
    }
    uses = Counter(nice.values())
    return {name: symbol if uses[symbol] == 1 else spelt_out(name) for name, symbol in nice.items()}


def spelt_out(name: str) -> str:
    return r"\mathrm{" + name.replace("_", r"\_") + "}"


def _parts(name: str) -> tuple[str, str]:
    found = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]+))?", name)
    return (found[1], found[2] or found[3] or "") if found else ("", "")


def _is_index(name: str) -> bool:
    return _parts(name)[1].isdigit() or len(_parts(name)[1]) == 1


def _letter(word: str) -> str | None:
    return word if len(word) == 1 or word.isdigit() else _SPELT.get(word)


def _symbol(name: str) -> str:
    if re.fullmatch("[A-Z]max", name):
        return rf"{name[0]}_{{\max}}"
    stem, suffix = _parts(name)
    letter = _letter(stem)
    if not letter:
        return spelt_out(name)
    if suffix in _DECORATIONS:
        return _DECORATIONS[suffix] % letter
    return f"{letter}_{{{_letter(suffix) or spelt_out(suffix)}}}" if suffix else letter
