"""The resident process, which keeps encoders, vectors and patterns loaded between hook calls.

The client starts it in the private run folder, with the listening socket as standard input. It may
be killed at any moment: every call is one transaction, and the client can finish a call alone.
"""

import gc
import os
import select
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ways_runtime.delivery.call import Call
from ways_runtime.files import Stamp, stamp
from ways_runtime.hooks.client import ACKNOWLEDGED, END
from ways_runtime.hooks.processes import take_over
from ways_runtime.places import Places
from ways_runtime.store.faults import log_fault

if TYPE_CHECKING:
    from ways_runtime.hooks.answer import Answerer

# Threads mostly wait, on scripts and judges, so there are many more than cores.
_MOST_CALLS_AT_ONCE = 64
_RECEIVE_SECONDS = 8
# By then the last call has read the setting that says how long to stay.
_FIRST_SLEEP_SECONDS = 1.0
# How soon it notices that its folder was deleted.
_LONGEST_SLEEP_SECONDS = 60.0
# While a thread parses ways, a call waits this long for the interpreter after each read or write.
_TURN_SECONDS = 0.0002
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class Source:
    """The package's code files, as they are now."""

    def __init__(self) -> None:
        files = list(Path(__file__).parents[1].rglob("*.py"))
        self._files = _stamps(files)
        self._folders = _stamps({path.parent for path in files})

    def has_changed(self) -> bool:
        return _differ(self._files)

    def was_replaced(self) -> bool:
        """As `has_changed`, but by the folders alone, which installers and git always change."""
        if not _differ(self._folders):
            return False
        self._folders = _stamps(self._folders)  # A new `__pycache__` changes it too.
        return self.has_changed()


def _stamps(paths: Iterable[Path | str]) -> dict[str, Stamp]:
    return {str(path): stamp(path) for path in paths}


def _differ(stamps: Mapping[str, Stamp]) -> bool:
    return any(stamp(path) != seen for path, seen in stamps.items())


def serve(listener: socket.socket, name: str) -> None:
    path = Path(f"{name}.sock")
    stamp_now, source = stamp(path), Source()
    with take_over(Path(f"{name}.pid")), ThreadPoolExecutor(1) as loader:
        # Loading takes a moment, and meanwhile clients must hear that someone is there.
        workers = _Workers(listener, loader.submit(_load), source)
        while not workers.is_outdated.wait(workers.sleep_seconds()):
            if stamp(path) != stamp_now or workers.idle_seconds_left() <= 0 or source.has_changed():
                break
        if stamp(path) == stamp_now:
            path.unlink()
        workers.finish()


class _Workers:
    """Each thread takes a call straight from the socket, which is quicker than being handed it."""

    def __init__(
        self, listener: socket.socket, answerer: "Future[Answerer]", source: Source
    ) -> None:
        self.is_outdated = threading.Event()
        self._listener = listener
        self._answerer = answerer
        self._source = source
        self._last_call = time.monotonic()
        self._counts = threading.Condition()
        self._threads = 0
        self._busy = 0
        listener.setblocking(True)
        self._add_thread()

    def idle_seconds_left(self) -> float:
        return self._last_call + self._answerer.result().idle_seconds - time.monotonic()

    def sleep_seconds(self) -> float:
        if time.monotonic() - self._last_call < _FIRST_SLEEP_SECONDS or self._busy:
            return _FIRST_SLEEP_SECONDS
        return min(self.idle_seconds_left(), _LONGEST_SLEEP_SECONDS)

    def finish(self) -> None:
        with self._counts:
            self._counts.wait_for(lambda: not self._busy, _RECEIVE_SECONDS)

    def _add_thread(self) -> None:
        self._threads += 1
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            connection = self._listener.accept()[0]
            with self._counts:
                self._busy += 1
                self._last_call = time.monotonic()
                if self._busy == self._threads < _MOST_CALLS_AT_ONCE:
                    self._add_thread()
            # Left with no answer, a client works alone.
            with connection, _logging_crashes():
                if self.is_outdated.is_set() or self._source.was_replaced():
                    self.is_outdated.set()
                else:
                    _reply(connection, self._answerer)
            with self._counts:
                self._busy -= 1
                self._counts.notify()


@contextmanager
def _logging_crashes() -> Iterator[None]:
    try:
        yield
    except (ConnectionError, TimeoutError, EOFError):
        pass  # The client went away before it had asked.
    except Exception as error:
        _log_crash(error)


def _log_crash(error: BaseException | None) -> None:
    """A resident has no terminal, so what is not logged is lost."""
    trace = "".join(traceback.format_exception(error))
    log_fault(Places.of(os.environ).fault_log, f"the resident crashed: {error!r}\n{trace}")


def _load() -> "Answerer":
    # Imports make many objects and no garbage, so collecting would only delay the first call.
    gc.disable()
    from ways_runtime.hooks.answer import Answerer
    from ways_runtime.hooks.keeper import Workspaces

    gc.freeze()
    # A full collection looks at every way, and would hold up a call for as long as ten take.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    sys.setswitchinterval(_TURN_SECONDS)
    return Answerer(Workspaces().current)


def _reply(connection: socket.socket, answerer: "Future[Answerer]") -> None:
    connection.settimeout(_RECEIVE_SECONDS)
    connection.sendall(ACKNOWLEDGED)
    call = Call.decode(b"".join(iter(lambda: connection.recv(1 << 16), b"")), is_to_resident=True)
    reply = answerer.result().answer(call)
    if not _hand_over(connection, reply):
        answerer.result().take_back(call)


def _hand_over(connection: socket.socket, reply: bytes) -> bool:
    """False if the client was gone, or went with the reply unread."""
    try:
        connection.sendall(reply)
    except OSError:
        return False
    if reply == END:
        return True
    hang_up = select.poll()
    hang_up.register(connection, select.POLLHUP)  # macOS reports only what is asked for.
    hang_up.poll(1000 * _RECEIVE_SECONDS)
    return not connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)


if __name__ == "__main__":
    threading.excepthook = lambda crash: _log_crash(crash.exc_value)
    with _logging_crashes():
        serve(socket.socket(fileno=0), sys.argv[1])
    os._exit(0)
