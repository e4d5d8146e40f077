"""Judge the claims of the lecture that have no stored evidence, or stale evidence, and store what is found.

python scripts/store_evidence.py
"""

import sys
from time import process_time

from fqi_verify import garbage
from fqi_verify.auditing import builtin
from fqi_verify.auditing.running import task_of
from fqi_verify.checking import Settings
from fqi_verify.checking.judging import evidence
from fqi_verify.checking.recalling import recalled
from fqi_verify.courses.results import Form
from fqi_verify.language import translate
from fqi_verify.search import replay

HEADER = "# Written by scripts/store_evidence.py. See docs/adding-a-result.md.\n"


def is_current(form: Form, text: str) -> bool:
    """Whether it leaves nothing to search for."""
    statement = translate(form.claim)
    known = recalled(statement, text)
    witnesses = [*known.witnesses, *task_of(form).witnesses]
    return all(
        i in known.attempts or any(replay(statement, formula, witness) for witness in witnesses)
        for i, formula in enumerate((*statement.steps, statement.show))
    )


def main() -> int:
    garbage.collect_seldom()
    course, lines, faults = builtin.course(), [], 0
    for form in (form for result in course.results.values() for form in result.forms):
        name, start = form.claim.name, process_time()
        if not is_current(form, text := course.evidence.get(name, "")):
            text = evidence(task_of(form), Settings(cache=False))
            faults += not text
            print(
                f"{name}: {'found' if text else 'still open'} after {process_time() - start:.1f} s",
                flush=True,
            )
        garbage.before_claim()
        lines += [f"{name}:{text}\n"] * bool(text)
    builtin.EVIDENCE.write_text(HEADER + "".join(lines), "utf-8", newline="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
