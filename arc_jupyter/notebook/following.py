"""Watching a study's folder for a panel, since the sidebar and other processes change it too."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context

from IPython import get_ipython

from arc_jupyter.errors import ArcError

_LOOK_SECONDS = 0.5


def keep_looking(look: Callable[[], bool]) -> None:
    """Call `look` on a thread until it gives False, the study has gone from its place, or the shell has ended."""
    shell = get_ipython()

    def loop() -> None:
        with suppress(ArcError, OSError):
            time.sleep(_LOOK_SECONDS)
            while get_ipython() is shell and look():
                time.sleep(_LOOK_SECONDS)

    threading.Thread(target=copy_context().run, args=(loop,), daemon=True).start()
