"""Locks that the operating system holds, so that a crash leaves none behind."""

import errno
import os
import sys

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
