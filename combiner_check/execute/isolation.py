"""Keeping a check from disturbing the process that it runs in, or another check."""

import contextlib
import gc
import random
import threading
import warnings
from collections.abc import Iterator

import numpy as np

# Warning filters, the global generators and the other process are shared by all threads.
_ONE_AT_A_TIME = threading.RLock()
# At Python's usual pace, a check's short-lived objects grow old, and set off collections of the
# whole heap. With a framework loaded, each of those takes longer than the check.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """Our odd inputs provoke warnings, and we seed the global generators. Neither may leak."""
    with _ONE_AT_A_TIME:
        states = random.getstate(), np.random.get_state()
        young, *older = gc.get_threshold()
        try:
            gc.set_threshold(young and max(young, _OBJECTS_BETWEEN_COLLECTIONS), *older)
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                yield
        finally:
            gc.set_threshold(young, *older)
            random.setstate(states[0])
            np.random.set_state(states[1])


def seed_globals(seed: int) -> None:
    """Code that draws from the global generators then repeats with the seed."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
