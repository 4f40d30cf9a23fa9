"""`ways-hook`: pass one payload to the resident process and print its answer. Always exits 0.

This runs before every prompt and tool call, and importing even `os` would add a fifth to its time.
So it stands alone, and until something goes wrong uses only what the interpreter has built in.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import posix
import sys
import time

ACKNOWLEDGED = b"+"
END = b"\n"

# From the start of the call. The installed timeout is 10.
_ACKNOWLEDGE_SECONDS = 2.0
_RESIDENT_SECONDS = 6.5
_WHOLE_CALL_SECONDS = 7.8
# A little over the limit, which the worker enforces and logs.
_MOST_PAYLOAD_BYTES = 33 * 1024 * 1024
# Numpy's idle threads would spin against the encoder's, and each malloc arena keeps its peak.
_WORKER_ENVIRONMENT = {b"OPENBLAS_NUM_THREADS": b"1", b"MALLOC_ARENA_MAX": b"1"}

Environment = dict[bytes, bytes]
Call = tuple[str, str, bytes, Environment, bytes]


def main(host: str = "claude") -> None:
    try:
        _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
        _signal.setitimer(_signal.ITIMER_REAL, _WHOLE_CALL_SECONDS)
        output = _answer(host, time.time())
        while output:
            output = output[posix.write(1, output) :]
    finally:
        # Exit 2 would block the user's prompt, and an orderly exit takes a millisecond.
        posix._exit(0)


def _answer(host: str, started: float) -> bytes:
    payload = _read_payload()
    folder = _working_folder()
    environment = dict(posix.environ)
    home = ways_home(environment, folder)
    if home:
        environment[b"WAYS_HOME"] = home
    call = (f"{time.time_ns()}-{posix.getpid()}", host, folder, environment, payload)

    reply = b""
    if environment.get(b"WAYS_RESIDENT") != b"0":
        try:
            reply = _ask_resident(call, environment, started)
        except OSError:
            reply = b""
    if not reply.endswith(END):
        # With the same id, so that whatever the resident had already claimed is shown, once.
        reply = _work_alone(marshal.dumps((*call, started + _WHOLE_CALL_SECONDS)), environment)
    if not reply.endswith(END):
        return _last_resort(payload)
    if reply == END:
        return b""
    return reply


def _last_resort(payload: bytes) -> bytes:
    """Run by its path, since the package's own imports may be what is broken."""
    import runpy

    package = __file__.rsplit("/", 2)[0]
    return bytes(runpy.run_path(f"{package}/hosts/last_resort.py")["reply"](payload))


def ways_home(environment: Environment, folder: bytes) -> bytes:
    home = environment.get(b"WAYS_HOME", b"")
    if home.startswith(b"~/"):
        return environment.get(b"HOME", b"") + home[1:]
    if not home or home.startswith(b"/"):
        return home
    return folder + b"/" + home


def run_folder(environment: Environment) -> bytes:
    home = environment.get(b"WAYS_HOME")
    if home:
        return home + b"/run"
    shared = environment.get(b"XDG_RUNTIME_DIR") or environment.get(b"TMPDIR") or b"/tmp"
    return b"%s/ways-runtime-%d" % (shared, posix.getuid())


def resident_name(environment: Environment) -> str:
    """Differs with each installed copy of the package, and with whatever moves the user's files."""
    places = (b"HOME", b"XDG_STATE_HOME", b"XDG_CACHE_HOME", b"XDG_DATA_HOME")
    if environment.get(b"WAYS_HOME"):
        moved_by = []
    else:
        moved_by = [environment.get(key) for key in places]
    identity = ascii([__file__, posix.stat(__file__).st_mtime_ns, moved_by]).encode()
    return f"{int.from_bytes(identity) % (2**61 - 1):x}"


def _read_payload() -> bytes:
    """Reads to the end whatever the size, so that the writer never meets a closed pipe."""
    blocks, size = [], 0
    while block := posix.read(0, 1 << 16):
        if size < _MOST_PAYLOAD_BYTES:
            blocks.append(block)
        size += len(block)
    return b"".join(blocks)


def _working_folder() -> bytes:
    try:
        return posix.getcwdb()
    except OSError:
        return b"/"


def _ask_resident(call: Call, environment: Environment, started: float) -> bytes:
    _enter_private(run_folder(environment))
    name = resident_name(environment)
    connection = _connect(name) or _start_resident(name, environment)
    try:
        try:
            connection.sendall(marshal.dumps((*call, started + _RESIDENT_SECONDS)))
            connection.shutdown(_socket.SHUT_WR)
            reply = connection.recv(1 << 16)
        except TimeoutError:
            # It is stopped or stuck, perhaps with the store locked. Its successor will end it.
            posix.unlink(f"{name}.sock")
            _start_resident(name, environment).close()
            raise
        connection.settimeout(max(started + _RESIDENT_SECONDS - time.time(), 0.01))
        while not reply.endswith(END) and (more := connection.recv(1 << 16)):
            reply += more
        return reply.removeprefix(ACKNOWLEDGED)
    finally:
        connection.close()


def _enter_private(folder: bytes) -> None:
    """From inside it a socket's path is short, which it must be."""
    try:
        posix.chdir(folder)
    except FileNotFoundError:
        import os

        os.makedirs(folder, mode=0o700, exist_ok=True)
        posix.chdir(folder)
    found = posix.stat(".")
    if found.st_uid != posix.getuid() or found.st_mode & 0o077:
        raise PermissionError(folder)


def _connect(name: str) -> _socket.socket | None:
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(_ACKNOWLEDGE_SECONDS)
    try:
        connection.connect(f"{name}.sock")
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    return connection


def _start_resident(name: str, environment: Environment) -> _socket.socket:
    """The socket is bound here and handed over, so nobody has to poll for it."""
    import fcntl
    import os
    import subprocess

    with open(f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection = _connect(name)
        if connection:
            return connection
        if os.path.lexists(f"{name}.sock"):
            os.unlink(f"{name}.sock")
        listener = _socket.socket(_socket.AF_UNIX)
        try:
            listener.bind(f"{name}.sock")
            listener.listen(128)
            subprocess.Popen(
                _worker("resident", name),
                stdin=listener.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=_for_worker(environment),
                start_new_session=True,
            )
        finally:
            listener.close()
    connection = _connect(name)
    if connection:
        return connection
    raise ConnectionRefusedError(name)


def _work_alone(request: bytes, environment: Environment) -> bytes:
    import subprocess

    return subprocess.run(
        _worker("answer"),
        input=request,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=_for_worker(environment),
    ).stdout


def _worker(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-I", "-X", "utf8", "-m", f"ways_runtime.hooks.{module}", *arguments]


def _for_worker(environment: Environment) -> Environment:
    """The judge's clients would take headers and credentials from these variables."""
    theirs = (b"ANTHROPIC_", b"OPENAI_")
    ours = {name: value for name, value in environment.items() if not name.startswith(theirs)}
    return ours | _WORKER_ENVIRONMENT
