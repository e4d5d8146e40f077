"""Make stored proofs quicker to run again, by keeping definitions folded where a step need not open them.

python scripts/lighten_proofs.py [lecture] [TOPIC ...]

`deduce` expands every definition in its formulas, and a variance over transitions then has hundreds of sums.
Where the step holds for any meaning of such a word, it is made for a variable, and specialised to the word.
A proof keeps its conclusion, its hypotheses and the results that it cites.
"""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from fqi_verify import derivation, garbage
from fqi_verify.auditing import builtin
from fqi_verify.inspection import subterms
from fqi_verify.kernel import (
    App,
    Defined,
    KernelError,
    Lam,
    Term,
    Theorem,
    Var,
    assume,
    detach,
    discharge,
    generalise,
    normal,
    specialise,
)
from fqi_verify.prover import stored
from fqi_verify.prover.library import REFERENCES, referred_to, topics
from fqi_verify.prover.tactics import arith

HEAVY = 60  # distinct parts of normal forms, which a step must save

Tables = dict[str, list[Any]]


def weight(formulas: Iterable[Term]) -> int:
    return sum(1 for _ in subterms(*map(normal, formulas)))


def stand_in(word: Defined) -> Var:
    return Var(f"~{word.name} {word.digest:x}", word.sort)


def folded(formulas: Sequence[Term], words: Collection[Term]) -> list[Term]:
    """With a variable for each of the words."""

    @cache
    def changed(t: Term) -> Term:
        if isinstance(t, App):
            return App(changed(t.head), tuple(map(changed, t.args)))
        if isinstance(t, Lam):
            return Lam(t.domain, changed(t.body))
        return stand_in(t) if isinstance(t, Defined) and t in words else t

    return list(map(changed, formulas))


def shown(goal: Term, *facts: Term) -> Theorem | None:
    """|- each fact in turn => the goal, if arithmetic gives that."""
    if [*map(normal, facts)] == [normal(goal)]:  # `deduce` would normalise each twice.
        return discharge(detach(discharge(assume(goal), goal), assume(*facts)), *facts)
    for nonlinear in (False, True):
        try:
            theorem = arith(goal, *map(assume, facts), nonlinear=nonlinear)
        except KernelError:
            continue
        for fact in reversed(facts):
            theorem = discharge(theorem, fact)
        return theorem
    return None


def lighter(step: Theorem) -> Theorem | None:
    """The same as a `deduce`, with the words folded that it can do without opening."""
    if (before := weight([step.conclusion, *(fact.conclusion for fact in step.premises)])) < HEAVY:
        return None
    # The laws of arithmetic are about the expanded terms, and will be found again.
    facts = [fact for fact in step.premises if fact.hypotheses or cited([fact])]
    formulas = [step.conclusion, *(fact.conclusion for fact in facts)]
    words: list[Defined] = []
    general, least = None, before
    for word in (t for t in subterms(*formulas) if isinstance(t, Defined)):
        trial = folded(formulas, [*words, word])
        if (after := weight(trial)) < least and (found := shown(*trial)):
            words, general, least = [*words, word], found, after
    if general is None or before - least < HEAVY:
        return None
    for word in words:
        general = specialise(generalise(general, stand_in(word)), word)
    for fact in facts:
        general = detach(general, fact)
    return general


def steps(roots: Iterable[Theorem]) -> Iterator[Theorem]:
    done: dict[Theorem, None] = {}
    for theorem in derivation.bottom_up(roots, lambda t: () if t in REFERENCES else t.premises, done):
        done[theorem] = None
        yield theorem


def cited(roots: Iterable[Theorem]) -> set[Theorem]:
    return set(steps(roots)) & REFERENCES.keys()


def lightened(tables: Tables, wanted: Sequence[int]) -> tuple[Tables, list[int]]:
    """Tables for the theorems of the rows wanted, and their rows in those. The last stays last."""
    theorems = derivation.decode(tables, "proof", referred_to)
    roots = [theorems[row] for row in wanted]
    heavy = (t for t in steps(roots) if t.rule == "deduce" and t not in REFERENCES)
    if not (found := list(filter(None, map(lighter, heavy)))):
        return tables, list(wanted)
    # Of the theorems that say the same, the first is written for all.
    new, rows = derivation.encode([*found, *roots], REFERENCES)
    said = {(theorem.conclusion, theorem.hypotheses): row for theorem, row in rows.items()}
    moved = [said[root.conclusion, root.hypotheses] for root in roots]
    again = derivation.decode(json.loads(json.dumps(new)), "proof", referred_to)
    is_same = cited(again[row] for row in moved) == cited(roots) and moved[-1] == len(again) - 1
    return (new, moved) if is_same else (tables, list(wanted))


def in_library(record: stored.Record) -> stored.Record:
    if not record.proof:
        return record
    old = stored.unpacked(record.proof)
    new, _ = lightened(old, [len(old["rules"]) - 1])
    return record if new is old else record._replace(proof=stored.packed(new))


def in_lecture(text: str) -> str:
    record = stored.unpacked(text)
    tables, rows = lightened(record["derivation"], [row for _, row, _ in record["proofs"]])
    proofs = [[i, row, names] for (i, _, names), row in zip(record["proofs"], rows, strict=True)]
    is_new = tables is not record["derivation"]
    return stored.packed(record | {"derivation": tables, "proofs": proofs}) if is_new else text


def main(names: list[str]) -> int:
    garbage.collect_seldom()
    known = {topic.name: topic for topic in topics() if topic.is_claim_file}
    if unknown := set(names) - {*known, "lecture"}:
        print(f"there is no topic {', '.join(sorted(unknown))}")
        return 1
    for name in names or [*known, "lecture"]:
        if name == "lecture":
            text = builtin.EVIDENCE.read_text("utf-8")
            for claim, old in stored.read_evidence(builtin.EVIDENCE).items():
                text = text.replace(f"\n{claim}:{old}\n", f"\n{claim}:{in_lecture(old)}\n")
            builtin.EVIDENCE.write_text(text, "utf-8", newline="\n")
        else:
            records = [record for each in known[name].records.values() for record in each]
            stored.write(known[name].proofs, list(map(in_library, records)))
        garbage.before_claim()
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
