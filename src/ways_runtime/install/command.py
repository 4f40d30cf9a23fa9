"""The shell command that a host runs for every event."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from ways_runtime.hooks import client
from ways_runtime.hosts.host import MARK, host_named
from ways_runtime.registry import DEFAULT_HOST


def hook_command(environment: Mapping[str, str], host: str = DEFAULT_HOST) -> str:
    """The quickest start that is safe.

    `-I` keeps the project's modules out, and `-S` skips the search for packages. The client is
    imported, not run as a script, so that its bytecode is cached. If the interpreter or the
    package is gone, the shell says so at the next session start, and still exits 0.
    """
    start = shlex.join([sys.executable, "-I", "-S", "-c", _program(host)])
    # Some hosts use the user's own shell, and fish has no `{ }`.
    when_gone = shlex.join(["/bin/sh", "-c", f"{host_named(host).when_gone}; true"])
    command = f"{start} 2>/dev/null || {when_gone} {MARK}"
    home = environment.get("WAYS_HOME")
    if home:
        # The host may be started from somewhere that does not set it.
        quoted = shlex.quote(os.path.abspath(os.path.expanduser(home)))
        return f'[ -n "$WAYS_HOME" ] || export WAYS_HOME={quoted}; {command}'
    return command


def starts_this_copy(command: str, host: str = DEFAULT_HOST) -> bool:
    return shlex.quote(_program(host)) in command


def _program(host: str) -> str:
    folder = str(Path(client.__file__).parent)
    # The default host goes unnamed, as in the commands that the first release wrote.
    argument = "" if host == DEFAULT_HOST else ascii(host)
    return f"import sys; sys.path.append({folder!a}); import client; client.main({argument})"
