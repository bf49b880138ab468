"""Runs one operation in this process, and kills it or fills its disk part of the way through.

Usage: interrupt.py HOME import|backup|restore PATH kill|fill LIMIT
`kill` dies at the LIMIT-th call that the store's or the importer's code makes to the system or
SQLite; with 0 it prints how many there are. `fill` lets no file grow past LIMIT bytes.
"""

import os
import resource
import signal
import sys

from afterwit import AfterwitError, Memory

WRITING_CALLS = {"execute", "executemany", "step", "fsync", "replace", "unlink", "mkdir", "open"}


def main(home, operation, path, fault, limit):
    memory = Memory(home)
    memory.status()
    calls = 0

    def count(frame, event, called):
        nonlocal calls
        if event == "c_call" and called.__name__ in WRITING_CALLS:
            calls += 1
            if calls == int(limit):
                os.kill(os.getpid(), signal.SIGKILL)

    if fault == "kill":
        sys.setprofile(count)
    else:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(limit), int(limit)))
    try:
        if operation == "import":
            memory.exchange.import_paths(path, wait=False)
        elif operation == "backup":
            memory.backups.create(path)
        else:
            memory.backups.restore(path, replace=True)
    except AfterwitError as error:
        sys.exit(f"Refused: {error}")
    print(calls)


if __name__ == "__main__":
    main(*sys.argv[1:])
