"""How many cores this process may use, which a scheduler may set below the machine's."""

import os


def all_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
