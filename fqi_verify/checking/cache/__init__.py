"""What earlier runs computed, each under a key of everything that decides it.

Nothing here may change a result or fail a run: whatever goes wrong, the work is done again.
"""

from fqi_verify.checking.cache.memory import Cache

__all__ = ["Cache"]
