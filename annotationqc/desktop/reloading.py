"""For the developer's Reload button, which by itself rereads only a module's entry file."""

import sys


def forget_package(package: str) -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] == package]:
        del sys.modules[name]
