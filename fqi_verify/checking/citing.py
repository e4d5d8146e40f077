"""Which claims a task cites. Its finding depends on these, and on no other of its lemmas."""

import ast
from collections.abc import Container, Iterator

from fqi_verify.checking.findings import Rejection
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError
from fqi_verify.files import printable
from fqi_verify.language.source import Source


def cited(task: Task) -> dict[str, Task | Rejection]:
    """The lemmas that `using` names. It costs no translation."""
    return {name: task.lemmas[name] for name in map(name_in, task.claim.hints) if name in task.lemmas}


def cited_first(task: Task, done: Container[Task]) -> Iterator[Task]:
    """The task and all that it rests on, each after those that it cites, but for what is `done`.

    There is no recursion, since a chain of citations may be as long as a course.
    """
    seen: set[Task] = set()
    pending = [(task, False)]
    while pending:
        current, is_ready = pending.pop()
        if is_ready:
            yield current
        elif current not in seen and current not in done:
            seen.add(current)
            pending.append((current, True))
            pending += [(x, False) for x in reversed(cited(current).values()) if isinstance(x, Task)]


def name_in(hint: str) -> str:
    if "(" not in hint:
        return printable(hint.strip())
    try:
        tree = Source(hint).tree
    except InputError:
        return ""  # The translation reports it.
    return ast.unparse(tree.func) if isinstance(tree, ast.Call) else ""
