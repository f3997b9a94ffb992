"""What makes a short-lived process quick: the command, and each of the workflow's jobs."""

import atexit
import gc


def collect_rarely() -> None:
    """Imports make many objects that live to the end, and searching them would take 0.2 s."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
