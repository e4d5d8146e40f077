"""Prove the claims of the library that have no stored proof, or a stale one, and store what is found.

python scripts/store_proofs.py [TOPIC ...]
"""

import sys
from collections.abc import Iterator
from itertools import product
from time import process_time

from fqi_verify.errors import InputError
from fqi_verify.kernel import KernelError
from fqi_verify.prover import stored
from fqi_verify.prover.forms import PRODUCTS, Form
from fqi_verify.prover.library import Filed, Topic, topics

STATED_FOR = (1, 2, 3, 4)  # the numbers of factors at which the prover asks what a result says


def records(topic: Topic, faults: list[str]) -> Iterator[stored.Record]:
    for result in topic.results.values():
        assert isinstance(result, Filed)
        for form in product(*(STATED_FOR if name in PRODUCTS else (1,) for name in result.sort_parameters)):
            start = process_time()
            try:
                record = result.record(form, with_proof=is_wanted(result, form))
            except (InputError, KernelError) as error:
                faults.append(f"{result.name} {stored.label(form)}: {error}")
                print(faults[-1], flush=True)
                break
            if record.proof and record.proof not in (old.proof for old in topic.records.get(result.name, ())):
                print(
                    f"{result.name} {stored.label(form)}: proved in {process_time() - start:.1f} s",
                    flush=True,
                )
            yield record


def is_wanted(result: Filed, form: Form) -> bool:
    """A form that a proof has cited, or one with as many factors as the topic says."""
    kept = {old.form for old in result.topic.records.get(result.name, ()) if old.proof}
    is_usual = set(form) <= {1, *result.topic.factors} and max(form[1:], default=1) <= 2
    return is_usual or form in result.missed or stored.label(form) in kept


def lacks_a_cited_form(topic: Topic) -> bool:
    """It looks only at the topics that have been loaded."""
    loaded = vars(topic).get("results", {}).values()
    saved = stored.read(topic.proofs) if loaded else {}
    return any(
        not any(record.form == stored.label(form) for record in saved.get(result.name, ()) if record.proof)
        for result in loaded
        if isinstance(result, Filed)
        for form in result.missed
        if max(form, default=1) in STATED_FOR
    )


def main(names: list[str]) -> int:
    chosen = [topic for topic in topics() if topic.is_claim_file and topic.name in (names or [topic.name])]
    faults = [f"there is no topic {name}" for name in set(names) - {topic.name for topic in chosen}]
    print(*faults, sep="\n", end="\n" * bool(faults))
    for topic in chosen:
        stored.write(topic.proofs, list(records(topic, faults)))
    for topic in filter(lacks_a_cited_form, topics()):
        stored.write(topic.proofs, list(records(topic, faults)))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
