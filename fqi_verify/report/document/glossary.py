"""What the symbols of a report mean, from the vocabulary's own entries."""

import ast
from collections.abc import Iterable

from fqi_verify.language import Claim
from fqi_verify.language.latex import Notation
from fqi_verify.language.source import Source, parsed
from fqi_verify.language.vocabulary import WORDS, elementary
from fqi_verify.report.document import blocks as b


def glossary(claims: Iterable[Claim]) -> list[b.Block]:
    """A row for each way in which the claims call a word that has a symbol of its own."""
    texts = {
        (claim.mdp, text)
        for claim in claims
        for text in (*claim.let.values(), *claim.assume, *claim.lines, claim.show)
    }
    called = {(model, _called(node)) for model, text in texts for node in ast.walk(parsed(text).tree)}
    rows: list[list[b.Text]] = []
    for word in WORDS:
        models = sorted(model for model, name in called if name == word.name and word.model in ("", model))
        if models and word.latex and word.section != elementary.__doc__:
            source = Source(f"{word.signature},")
            calls = [
                source.segment(call)
                for call in ast.iter_child_nodes(source.tree)
                if isinstance(call, ast.Call)
            ]
            symbols = [
                b.Math(Notation(Claim(show=call, mdp=models[0])).latex(call), source=call) for call in calls
            ]
            rows.append([b.joined(symbols, ", "), b.Code(word.signature), word.meaning.replace("`", "")])
    return (
        [b.Details("Notation", [b.Table(["Symbol", "Typed", "Meaning"], rows, prose=(1, 2))])] if rows else []
    )


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name
    return ""
