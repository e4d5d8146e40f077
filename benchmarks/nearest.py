"""How often the result that is named beside an open goal is one that a proof of the claim cites.

    python benchmarks/nearest.py [tuning|held-out] [EVERY]

Each claim with hints in the library, the examples and the course cases loses them, and gets no work, so it
stays open. A claim of the library is hidden, with those after it in its topic and all that rest on it. The
ranking was fitted to the tuning half. With EVERY, only one claim in so many of the library is taken.
"""

import re
import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch
from zlib import crc32

from fqi_verify.language import load_claims, translate
from fqi_verify.language.steps import nested
from fqi_verify.language.unnamed import unnamed
from fqi_verify.prover import forms, nearest
from fqi_verify.prover.auto.citing.catalogue import example_sorts
from fqi_verify.prover.claims import Prover
from fqi_verify.prover.library import Filed, results

ROOT = Path(__file__).resolve().parents[1]
FILES = sorted([*ROOT.glob("examples/**/*.claims.toml"), *ROOT.glob("tests/courses/cases/*/*.steps.*")])


def cited_by(claim):
    """A helper stands for what it cites."""
    tables = list(nested(claim.steps))
    names = {re.match(r"\w+", hint)[0] for each in (claim, *tables) for hint in each.using}
    names = (names - {table.name for table in tables}) & set(results())
    return {each for name in names for each in (cited(name) if name[0] == "_" else [name])}


@cache
def cited(name):
    return cited_by(result.claim) if isinstance(result := results()[name], Filed) else set()


@cache
def below(name):
    return cited(name).union(*map(below, cited(name)))


def cases(half, every):
    """The library is halved by topic, since the results of one are much alike."""
    own = [x for x in results().values() if not x.is_helper and cited(x.name)]
    for result in [x for x in own if crc32(x.topic.name.encode()) % 2 == half][::every]:
        form, _ = forms.form_of(forms.parameters(result.claim), example_sorts(result))
        hidden = set(result.topic.names[result.topic.names.index(result.name) :])
        hidden |= {name for name in results() if result.name in below(name)}
        yield "library", forms.spelt_out(result.claim, form), cited(result.name), hidden
    for claim in (claim for path in FILES for claim in load_claims(path)):
        if crc32(claim.name.encode()) % 2 == half and cited_by(claim) and not unnamed(claim):
            yield "courses", claim, cited_by(claim), set()


def named(claim, hidden, *, is_total):
    """None if it needs no search."""
    statement, related = translate(replace(claim, steps=(), using=()), is_total=is_total), nearest.related
    attempt = Prover(statement, effort=0).prove(replace(statement.show, holds=statement.show.plain))
    with patch.object(nearest, "related", lambda *x: [y for y in related(*x) if y[1] not in hidden]):
        return None if attempt.theorem else attempt.nearest or nearest.Nearest("")


def main(half="held-out", every="1"):
    counts = {"library": Counter(), "courses": Counter()}
    for kind, claim, wanted, hidden in cases(["tuning", "held-out"].index(half), int(every)):
        if found := named(claim, hidden, is_total=kind == "library"):
            counts[kind].update(open=1, cited=found.name in wanted)
            counts[kind].update(among=not wanted.isdisjoint([found.name, *found.related]))
    print("| Claims | Open | The proof cites the nearest | Or one named beside it |")
    print("|---|---|---|---|")
    for kind, count in counts.items():
        print("|", kind, *(f"| {count[key]:d}" for key in ("open", "cited", "among")), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
