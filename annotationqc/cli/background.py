"""The command as a panel starts it: in a process group of its own, so Cancel can end all of it."""

import os
import sys

PID_PREFIX = "annotationqc-pid"

if __name__ == "__main__":
    from annotationqc.cli.main import main

    if sys.platform != "win32":
        os.setpgid(0, 0)
    # Slicer's Python is started through a launcher, so the panel cannot know this number.
    print(PID_PREFIX, os.getpid(), file=sys.stderr, flush=True)
    sys.exit(main())
