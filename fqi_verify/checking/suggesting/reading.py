"""What a theorem was derived from, read off the rules that the kernel has recorded."""

from collections.abc import Callable, Container, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from fqi_verify.kernel import Term, Theorem, Var, substitute
from fqi_verify.prover.library import REFERENCES, origin, results

_APPLYING = ("specialise", "generalise", "detach", "discharge")  # their first premise is what they apply


class Use(NamedTuple):
    """An instance of a result, of an earlier claim or of a step."""

    name: str
    instance: Theorem


class Derivation:
    """The lines of a proof, from its end back to the library and to the `steps` that it starts from.

    `applied` names the instances that the search chose. Its methods apply other results by themselves.
    The reading also ends at each line at which it `stops`.
    """

    def __init__(
        self,
        theorem: Theorem,
        steps: Container[Term],
        applied: Mapping[Theorem, str],
        stops: Callable[[Theorem], bool] = lambda _: False,
    ) -> None:
        self._applied, self._steps = applied, steps
        self.lines = [theorem]
        seen = {theorem}
        for line in self.lines:
            if not (line in applied or line in REFERENCES or line.conclusion in steps or stops(line)):
                new = [premise for premise in dict.fromkeys(line.premises) if premise not in seen]
                self.lines += new
                seen.update(new)

    @cached_property
    def steps(self) -> set[Term]:
        return {line.conclusion for line in self.lines if line.conclusion in self._steps}

    @cached_property
    def chosen(self) -> list[Use]:
        """Each after those that it may rest on."""
        return [Use(self._applied[line], line) for line in reversed(self.lines) if line in self._applied]

    def of_methods(self) -> Iterator[Use]:
        """The other results that a hint could name, the nearest to the end first."""
        inner = {line.premises[0] for line in self.lines if line.rule in _APPLYING}
        for line in (line for line in self.lines if line not in inner):
            source = line
            while source.rule in _APPLYING and not (source in REFERENCES or source in self._applied):
                source = source.premises[0]
            name = REFERENCES[source][0] if source in REFERENCES else ""
            if name in results() and not results()[name].is_helper:
                yield Use(name, line)


def values_in(instance: Theorem) -> dict[Var, Term]:
    """What an instance of a result puts for its variables, read off the rules that lead back to it."""
    waiting: list[Term] = []
    bound: dict[Var, Term] = {}
    while (found := origin(instance)) is None:
        match instance.rule, instance.arguments:
            case "specialise", (Term() as value,):
                waiting.append(substitute(value, bound))
            case "generalise", (Var() as x,) if waiting:
                bound[x] = waiting.pop()
        if not instance.premises:
            return {}
        instance = instance.premises[0]
    return dict(zip(found, reversed(waiting), strict=False))
