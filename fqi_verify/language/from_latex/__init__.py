"""Reading LaTeX into the plain language.

`tokens` expands macros, `layout` finds what stands on the page, and `grammar` reads that with the sorts of
the claim's names. The result is plain text, which is then translated like any other.
"""

from fqi_verify.language.from_latex.proposals import Proposal, expanded, propose

__all__ = ["Proposal", "expanded", "propose"]
