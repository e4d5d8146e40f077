"""From a kernel term back to a formula, in the words of a claim."""

from fqi_verify.language.writing.writer import Writer

__all__ = ["Writer"]
