"""Locks that the operating system holds, so that a crash leaves none behind."""

import errno
import os
import sys
from pathlib import Path
from typing import BinaryIO

from annotationqc.errors import InputError

# Windows locks keep readers out too, so the locked byte lies far beyond any content.
_LOCKED_BYTE = 2**30
_BUSY = (errno.EACCES, errno.EAGAIN, errno.EDEADLK)


def try_lock(descriptor: int) -> bool:
    """Lock an open file until it is closed. False if someone else has it.

    A drive that has no locks, as some network drives, counts as free.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in _BUSY
    return True


def claim(path: Path, busy: str) -> BinaryIO:
    """Hold the lock file at `path` until the result is closed, or raise InputError(busy)."""
    try:
        file = path.open("ab")
    except OSError as error:
        raise InputError(
            f"{path.parent}: nothing can be saved in this folder ({error.strerror}). "
            "Use a folder, or a copy of this one, that you may write to."
        ) from error
    if not try_lock(file.fileno()):
        file.close()
        raise InputError(busy)
    return file
