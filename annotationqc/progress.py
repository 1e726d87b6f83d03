"""How long work reports its progress, to a terminal or to the panel that started it."""

import os
import sys
from collections.abc import Callable

Progress = Callable[[int, int, str], None]
"""Called with the steps done, the steps in all, and what is being worked on."""

LINES_VARIABLE = "ANNOTATIONQC_PROGRESS_LINES"
LINE_PREFIX = "annotationqc-progress"
_BAR_WIDTH = 24


def no_progress(done: int, total: int, text: str) -> None:
    """Report nothing."""


def command_progress(done: int, total: int, text: str) -> None:
    """Draw a bar on a terminal, or write lines for a panel to parse."""
    if os.environ.get(LINES_VARIABLE):
        print(LINE_PREFIX, done, total, " ".join(text.split()), file=sys.stderr, flush=True)
    elif sys.stderr.isatty():
        bar = "#" * (_BAR_WIDTH * done // max(total, 1))
        line = f"\r[{bar:<{_BAR_WIDTH}}] {done}/{total} {text:<36.36}"
        print(line, end="\n" if done >= total else "", file=sys.stderr, flush=True)
