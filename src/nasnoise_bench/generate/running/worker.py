"""A pool's worker: python -m nasnoise_bench.generate.running.worker SOCKET PARENT.

It receives a task and then one job at a time, and answers each with (kind, value).
"""

import errno
import os
import pickle
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from nasnoise_bench.errors import InputError

DONE, FAILED, FATAL = "done", "failed", "fatal"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def serve(connection: Connection) -> None:
    message = connection.recv_bytes()
    try:
        task = pickle.loads(message)
    except Exception as error:
        connection.recv()
        connection.send((FATAL, InputError(f"A worker cannot start: {_cause(error)}. Mend that.")))
        return
    while True:
        connection.send(_attempt(task, connection.recv()))


def _attempt(task: Any, job: Any) -> tuple[str, Any]:
    try:
        return DONE, task(job)
    except Exception as error:
        no_room = isinstance(error, OSError) and error.errno in _NO_ROOM
        return (FATAL, error) if no_room or type(error) is InputError else (FAILED, _cause(error))


def _cause(error: Exception) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (in {place.name}, {place.filename}:{place.lineno})"


def _die_with(parent: int) -> None:
    """End this worker when its parent dies, even mid-training or if the parent was killed."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)


if __name__ == "__main__":
    socket, parent = map(int, sys.argv[1:])
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, ConnectionError):
        serve(Connection(socket))
