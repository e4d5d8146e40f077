"""Make Ctrl-C end a command quietly, wherever it lands."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STATUS = 130
GRACE = 0.5  # seconds in which to end workers and remove a partial file


@contextmanager
def ending_on_interrupt() -> Iterator[None]:
    """Python drops an interrupt that lands in a `__del__`, and ctypes turns one into another error.

    z3's bindings spend much of their time in both, so a timer ends the process if the exception does not.
    """
    deadline = threading.Timer(GRACE, os._exit, [STATUS])
    deadline.daemon = True

    def interrupt(*_: object) -> None:
        if deadline.ident is None:
            sys.unraisablehook = lambda _: None
            deadline.start()
            raise KeyboardInterrupt

    previous = signal.getsignal(signal.SIGINT)
    if previous is signal.default_int_handler:  # A job in the background ignores Ctrl-C, and should go on.
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if deadline.ident is not None:
            sys.exit(STATUS)
        if previous is signal.default_int_handler:
            signal.signal(signal.SIGINT, previous)
