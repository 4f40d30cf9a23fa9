"""The shell command that a host runs for every event, and keeping the installed ones current."""

import os
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ways_runtime import registry
from ways_runtime.hosts.host import MARK, Site, host_named
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.project import Project

# Installed commands name this folder, so hooks/client.py must never move.
_CLIENT_FOLDER = Path(__file__).parents[1] / "hooks"
_PYTHON_OPTIONS = ["-I", "-S", "-c"]
_HOME = "WAYS_HOME="


def hook_command(environment: Mapping[str, str], host: str = registry.DEFAULT_HOST) -> str:
    """The command that starts this copy of the package."""
    home = environment.get("WAYS_HOME")
    home = home and os.path.abspath(os.path.expanduser(home))
    return _command(host, sys.executable, _program(host), home)


def starts_this_copy(command: str, host: str = registry.DEFAULT_HOST) -> bool:
    return shlex.quote(_program(host)) in command


def renew_hooks(places: Places, project: Project, environment: Mapping[str, str]) -> list[str]:
    """Rewrite our entries where they are not what we would write now. Returns what to say."""
    said = []
    for name in (name for name in registry.HOSTS if host_named(name).renews_hooks):
        host = host_named(name)
        for folder in (None, *sorted(project.names())):
            site = Site(places, environment, folder)
            # `ways status` reports a file that cannot be read or written.
            with suppress(WaysError, OSError):
                for file in host.renew(site, partial(_renewed, host=name, environment=environment)):
                    said.append(f"ways-runtime has brought its hooks in {file} up to date.")
    return said


def is_current(command: str, host: str, environment: Mapping[str, str]) -> bool:
    return command == _renewed(command, host, environment)


def _renewed(command: str, host: str, environment: Mapping[str, str]) -> str:
    """In today's form, with the same Python and home: only `ways install` may change those."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=";")
    lexer.whitespace_split, lexer.commenters = True, ""
    with suppress(ValueError, IndexError):
        words = list(lexer)
        options = words.index(_PYTHON_OPTIONS[0])
        homes = (word.removeprefix(_HOME) for word in words if word.startswith(_HOME))
        python, program = words[options - 1], words[options + len(_PYTHON_OPTIONS)]
        return _command(host, python, program, next(homes, None))
    return hook_command(environment, host)


def _command(host: str, python: str, program: str, home: str | None) -> str:
    """One simple command with no comment, so that whatever a host appends to it stays data.

    `-I` keeps the project's modules out, and `-S` skips the search for packages. If the interpreter
    or the package is gone, the shell says so at the next session start, and still exits 0.
    """
    script = f'"$0" "$@" 2>/dev/null || {{ {host_named(host).when_gone}; true; }}'
    arguments = [python, *_PYTHON_OPTIONS, program]
    if home:
        # The host may be started from somewhere that does not set it.
        script = f'[ -n "$WAYS_HOME" ] || export "${len(arguments)}"; {script}'
        arguments.append(_HOME + home)
    return shlex.join(["/bin/sh", "-c", script, *arguments, MARK])


def _program(host: str) -> str:
    """The client is imported, not run as a script, so that its bytecode is cached."""
    argument = "" if host == registry.DEFAULT_HOST else ascii(host)
    folder = ascii(str(_CLIENT_FOLDER))
    return f"import sys; sys.path.append({folder}); import client; client.main({argument})"
