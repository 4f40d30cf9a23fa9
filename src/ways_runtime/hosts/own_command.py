"""The `/ways` command, with which a person steers from inside their agent."""

import json
import re
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from ways_runtime.files import is_inside
from ways_runtime.hosts import their_files
from ways_runtime.hosts.host import Host, Site
from ways_runtime.library.way import OWN_COMMAND_MARK
from ways_runtime.problems import WaysError

_DESCRIPTION = (
    "See, mute or correct the guidance that ways-runtime adds to this conversation. Use it when "
    "the user asks why some guidance appeared, or wants to stop seeing it."
)
_HEADING = "# Steering ways-runtime"
_BODY = """\
{heading}

A hook adds guidance to this conversation: ways, skills, and sections of the repository's \
documents. Do what the user asks about it with these commands, and report the result in a few lines.

| They want | Run |
|---|---|
| To know what arrived and why, or they name no wish | `{ways} introspect dump --table` |
| To see what guidance there is, or to read some | `{ways} list [TEXT]`, `{ways} show ID` |
| To stop seeing something | `{ways} mute ID`, which `{ways} unmute ID` undoes |
| To say that it came at the wrong moment | `{ways} teach ID --last --not` |
| To say that it should have come | `{ways} teach ID --last` |
| Better matching, or examples | `{ways} teach --brief`, and then do all that it asks |
| To know whether it is worth keeping | `{ways} introspect audit` |

"That" means the guidance that arrived last, and the first command has its id. Add `--project` to \
`mute` or `teach` only if they want the whole team to get the change. `teach --last` first prints \
what it would write: show that to the user, and repeat it with `--yes` once they agree.
{wish}
<!-- {mark} -->
"""
_TYPED = re.compile(rf"\s*(?:[/$]ways(?:\s|$)|{_HEADING})")


def is_own_command(prompt: str) -> bool:
    """As typed, or as some hosts expand it. It names guidance, and must not bring any."""
    return bool(_TYPED.match(prompt))


def install(host: Host, site: Site) -> Path | None:
    """The file that was written. A file of the user's own by that name is left as it is."""
    path = host.own_command(site)
    if path is None or not _is_ours_or_absent(path, site):
        return None
    their_files.write_exactly(path, _text(path, _program(site)))
    return path


def uninstall(host: Host, site: Site) -> None:
    path = host.own_command(site)
    if path and _is_ours_or_absent(path, site) and path.exists():
        their_files.delete(path)


def _is_ours_or_absent(path: Path, site: Site) -> bool:
    with suppress(WaysError):
        if site.project is None or is_inside(path, site.project):
            text = their_files.read_exactly(path)
            return text is None or OWN_COMMAND_MARK in text
    return False


def _program(site: Site) -> str:
    """By its whole path if the agent might not find it. A project's file may go to teammates."""
    ours = Path(sys.executable).with_name("ways")
    on_path = shutil.which("ways", path=site.environment.get("PATH"))
    if site.project or not ours.exists() or (on_path and ours.samefile(on_path)):
        return "ways"
    return shlex.quote(str(ours))


def _text(path: Path, program: str) -> str:
    """A skill gets the user's words from the conversation, and a command from a placeholder."""
    is_toml, is_skill = path.suffix == ".toml", path.name == "SKILL.md"
    wish = "" if is_skill else f"\nThe user's words: {'{{args}}' if is_toml else '$ARGUMENTS'}\n"
    body = _BODY.format(heading=_HEADING, ways=program, wish=wish, mark=OWN_COMMAND_MARK)
    if is_toml:
        quoted = json.dumps(body, ensure_ascii=False)
        return f"description = {json.dumps(_DESCRIPTION)}\nprompt = {quoted}\n"
    name = "name: ways\n" if is_skill else ""
    return f"---\n{name}description: {_DESCRIPTION}\n---\n{body}"
