"""The resident process, which keeps encoders, vectors and patterns loaded between hook calls.

The client starts it in the private run folder, with the listening socket as standard input. It may
be killed at any moment: every call is one transaction, and the client can finish a call alone.
"""

import gc
import os
import socket
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ways_runtime.files import stamp
from ways_runtime.hooks.call import Call
from ways_runtime.hooks.client import ACKNOWLEDGED
from ways_runtime.hooks.residents import take_over
from ways_runtime.hooks.source import Source

if TYPE_CHECKING:
    from ways_runtime.hooks.answer import Answerer

# Threads mostly wait, on scripts and judges, so there are many more than cores.
_MOST_CALLS_AT_ONCE = 64
_RECEIVE_SECONDS = 8
# By then the last call has read the setting that says how long to stay.
_FIRST_SLEEP_SECONDS = 1.0
# How soon it notices that its folder was deleted.
_LONGEST_SLEEP_SECONDS = 60.0


def serve(listener: socket.socket, name: str) -> None:
    path = Path(f"{name}.sock")
    own, source = stamp(path), Source()
    with take_over(Path(f"{name}.pid")), ThreadPoolExecutor(_MOST_CALLS_AT_ONCE) as threads:
        # Loading takes a moment, and meanwhile clients must hear that someone is there.
        answerer = threads.submit(_load)
        last_call, sleep = time.monotonic(), _FIRST_SLEEP_SECONDS
        while True:
            listener.settimeout(sleep)
            try:
                connection = listener.accept()[0]
                if source.was_replaced():
                    # Left with no answer, this client works alone. The next starts a new resident.
                    connection.close()
                    break
                threads.submit(_reply, connection, answerer)
                last_call, sleep = time.monotonic(), _FIRST_SLEEP_SECONDS
            except TimeoutError:
                left = last_call + answerer.result().idle_seconds - time.monotonic()
                if left <= 0 or stamp(path) != own or source.has_changed():
                    break
                sleep = min(left, _LONGEST_SLEEP_SECONDS)
        if stamp(path) == own:
            path.unlink()
        listener.close()


def _load() -> "Answerer":
    # Imports make many objects and no garbage, so collecting would only delay the first call.
    gc.disable()
    from ways_runtime.hooks.answer import Answerer

    gc.freeze()
    gc.enable()
    return Answerer()


def _reply(connection: socket.socket, answerer: "Future[Answerer]") -> None:
    with connection, suppress(OSError, EOFError):
        connection.settimeout(_RECEIVE_SECONDS)
        connection.sendall(ACKNOWLEDGED)
        call = Call.decode(b"".join(iter(lambda: connection.recv(1 << 16), b"")))
        connection.sendall(answerer.result().answer(call))


if __name__ == "__main__":
    serve(socket.socket(fileno=0), sys.argv[1])
    os._exit(0)
