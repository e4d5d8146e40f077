"""The codec of derivations, which the library shares."""

from fqi_verify.prover.derivation import Refused, decode, encode, position

__all__ = ["Refused", "decode", "encode", "position"]
