"""From the text of steps and hints to terms."""

import ast
import keyword
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from fqi_verify.errors import InputError
from fqi_verify.files import printable
from fqi_verify.inspection import head_of
from fqi_verify.kernel import TRUE, Defined, Term, Var, abstract, conjunction
from fqi_verify.language import sorts
from fqi_verify.language.claim import Claim
from fqi_verify.language.denoting.experiment import OUTCOME
from fqi_verify.language.denoting.values import Bundle, Truth, Value, describe, item_of
from fqi_verify.language.kinds import Variable
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.language.prelude import BOUND
from fqi_verify.language.reader import Reader
from fqi_verify.language.source import Source, canonical
from fqi_verify.language.statement import Hint, Outline
from fqi_verify.language.steps import Step


@dataclass(frozen=True)
class Outliner:
    """Reads the proof of one claim. If `is_total`, it drops the conditions of definedness."""

    claim: Claim
    bounds: sorts.Bounds
    is_total: bool = False
    has_outcome: bool = False  # an outer step speaks of one outcome of the draws, and so do these

    def steps(
        self, reader: Reader, key: str, steps: Sequence[str | Step]
    ) -> tuple[tuple[Outline, ...], Reader]:
        """Their outlines, and a reader that also knows the values that they obtain."""
        found = []
        for i, entry in enumerate(steps, 1):
            step = Step(show=entry) if isinstance(entry, str) else entry
            outline = self._outline(reader, f"{key} {i}", step)
            if step.obtain:
                reader, obtained, facts = self._declared(reader, f"{key} {i} obtain", step.obtain)
                holds = conjunction([*facts, self._truth(reader, f"{key} {i}", step.show).plain])
                existence = self._truth(reader, f"{key} {i}", step.conclusion).plain
                outline = replace(outline, obtained=(obtained[0], holds, existence))
            found.append(outline)
        return tuple(found), reader

    def hints(self, reader: Reader, key: str, using: Iterable[str]) -> tuple[Hint, ...]:
        return tuple(self._hint(reader, f"{key} {i}", text) for i, text in enumerate(using, 1))

    def _outline(self, reader: Reader, key: str, step: Step) -> Outline:
        reader, variables, facts = self._declared(reader, f"{key} given", step.given)
        assumed = [self._term(reader, f"{key} assume {i}", x) for i, x in enumerate(step.assume, 1)]
        goal = self._term(reader, key, step.conclusion)
        is_random = not self.has_outcome and any(OUTCOME in t.free for t in (*assumed, goal))
        variables = [OUTCOME] * is_random + variables
        inner = replace(self, has_outcome=self.has_outcome or is_random)
        steps, reader = inner.steps(reader, f"{key} steps", step.steps)
        taken = (self._argument(*self._at(reader, f"{key} take", text)) for text in step.take)
        return Outline(
            self.claim.origin.place(self.claim.name, key),
            goal,
            step.name,
            tuple(variables),
            (*facts, *assumed),
            steps,
            self.hints(reader, f"{key} using", step.using),
            Var(step.induction) if step.induction else None,
            tuple(self._truth(reader, f"{key} cases", text).plain for text in step.cases),
            tuple(t for each in taken for t in each.values()),
            tuple(self._use(reader, f"{key} unfold", text) for text in step.unfold),
        )

    def _declared(
        self, reader: Reader, key: str, given: Mapping[str, str]
    ) -> tuple[Reader, list[Var], list[Term]]:
        """A reader that knows some more variables, those, and what their sorts say."""
        variables: list[Var] = []
        facts = []
        for name, text in given.items():
            try:
                if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("__"):
                    raise InputError("this cannot be a name.")
                if canonical(name) in (*reader.scope, *reader.model.variables, BOUND):
                    raise InputError(f"{name} means something here already. Choose another name.")
                variable = Variable(
                    name, sorts.parse(text, reader.sets(), name, {sorts.MODEL: reader.model.other})
                )
            except InputError as error:
                raise self.claim.error(f"{key} {name}", str(error)) from None
            item = item_of(variable.sort, sorts.as_typed(variable))
            reader = replace(reader, scope={**reader.scope, canonical(name): item})
            variables += variable.parts
            facts.append(sorts.standing_fact(variable, self.bounds))
        return reader, variables, [fact for fact in facts if fact is not TRUE]

    def _use(self, reader: Reader, key: str, text: str) -> Term:
        """A word at its arguments."""
        local, node = self._at(reader, key, text)
        t = next(iter(self._argument(local, node).values()))
        head = head_of(t)
        if not (isinstance(head, Defined) or (isinstance(head, Var) and is_symbol(head))):
            raise local.source.error(node, "expected a use of a word with a definition, as in tv(p, q).")
        return t

    def _at(self, reader: Reader, key: str, text: str) -> tuple[Reader, ast.expr]:
        source = Source(text, self.claim.origin.place(self.claim.name, key))
        return replace(reader, source=source, inside=""), source.tree

    def _truth(self, reader: Reader, key: str, text: str) -> Truth:
        local, node = self._at(reader, key, text)
        return local.truth(node)

    def _term(self, reader: Reader, key: str, text: str) -> Term:
        truth = self._truth(reader, key, text)
        return truth.plain if self.is_total else truth.holds

    def _hint(self, base: Reader, key: str, text: str) -> Hint:
        if "(" not in text:  # the name of a claim need not be a Python name
            name, place = printable(text.strip()), self.claim.origin.place(self.claim.name, key)
            return Hint(name, name, (), (), f"{place}:\n    {name[:100]}\n    {'^' * len(name[:100])}\n")
        reader, tree = self._at(base, key, text)
        match tree:
            case ast.Call(ast.Name(name) as head, arguments, keywords) if all(k.arg for k in keywords):
                listed = tuple(t for node in arguments for t in self._argument(reader, node).values())
                named = tuple(
                    (f"{k.arg}{end}", t)
                    for k in keywords
                    for end, t in self._argument(reader, k.value).items()
                )
                return Hint(reader.source.text, name, listed, named, reader.source.shown(head))
        raise reader.source.error(tree, "a hint is a name, or a name with arguments.")

    def _argument(self, reader: Reader, node: ast.expr) -> dict[str, Term]:
        """The terms that an argument of a hint stands for, by the suffix of the variable that each fills."""
        item = reader.read(node)
        if isinstance(item, Truth):
            return {"": item.plain}
        if isinstance(item, Bundle):
            return {f".{name}": part for (name, _), part in zip(item.kind.fields, item.parts, strict=True)}
        if not isinstance(item, Value):
            raise reader.source.error(node, f"this is {describe(item)}, but a value is needed.")
        if (chance := reader.chances.of(item)) and not chance.is_drawn:
            return {".values": abstract([chance.placeholder], item.term), ".probs": chance.law}
        return {"": item.term}
