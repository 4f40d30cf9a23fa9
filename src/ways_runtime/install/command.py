"""The shell command that Claude Code runs for every event."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from ways_runtime.hooks import client

MARK = "# ways-hook, written by ways-runtime"


def hook_command(environment: Mapping[str, str]) -> str:
    """The quickest start that is safe.

    `-I` keeps the project's modules out, and `-S` skips the search for packages. The client is
    imported, not run as a script, so that its bytecode is cached. If the interpreter or the
    package is gone, the shell says so at the next session start, and still exits 0.
    """
    start = shlex.join([sys.executable, "-I", "-S", "-c", _program()])
    notice = f"""grep -c '"SessionStart"' >/dev/null && echo {shlex.quote(client.GONE)}"""
    command = f"{start} 2>/dev/null || {{ {notice}; true; }} {MARK}"
    if home := environment.get("WAYS_HOME"):
        # Claude Code may be started from somewhere that does not set it.
        quoted = shlex.quote(os.path.abspath(os.path.expanduser(home)))
        return f'[ -n "$WAYS_HOME" ] || export WAYS_HOME={quoted}; {command}'
    return command


def starts_this_copy(command: str) -> bool:
    return shlex.quote(_program()) in command


def _program() -> str:
    folder = str(Path(client.__file__).parent)
    return f"import sys; sys.path.append({folder!a}); import client; client.main()"
