"""Agent skills: a folder with a SKILL.md. Nothing in one is ever run or expanded."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ways_runtime.files import read_text
from ways_runtime.library import frontmatter
from ways_runtime.library.foreign import ForeignFile
from ways_runtime.library.globs import matches_every_file
from ways_runtime.library.reader import Reader
from ways_runtime.library.way import Root, Skill, Way
from ways_runtime.limits import FILE_BYTES
from ways_runtime.places import Places
from ways_runtime.problems import Problems
from ways_runtime.text.chunk import prose

_FORMAT = "skills"
_FILE = "skill.md"
_PREFIX = "skills/"
_TOOL_FOLDERS = (".claude", ".agents", ".codex", ".gemini", ".opencode", ".cursor")
_LONGEST_DESCRIPTION = 1536
_CODEX_POLICY = "agents/openai.yaml"
_ONLY_EXPLICIT = re.compile(r"^[^#\n]*allow_implicit_invocation: *[\"']?(false|no)", re.M | re.I)
_HEADING = re.compile(r"^#{1,6} .*", re.MULTILINE)


class Skills(Reader):
    one_way_a_folder = True

    def could_be_way(self, name: str) -> bool:
        return name == _FILE

    def knows_by_name(self, name: str) -> bool:
        return False

    def also_reads(self, files: Mapping[str, Path]) -> Sequence[Path]:
        return [files[_FILE].parent / _CODEX_POLICY] if _FILE in files else []

    def owns(self, root: Root, folder: Path, files: Mapping[str, Path]) -> bool:
        """A way about skills may have the same name."""
        if folder.name.lower() == "skill":
            return False
        return _FILE in files and not frontmatter.has_way_keys(files[_FILE])

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        if _FILE not in files:
            return []
        file = ForeignFile.read(root, files[_FILE], files[_FILE].parent, _FORMAT, problems)
        return [_skill(file)] if file else []

    def roots(self, places: Places, project: Path) -> Sequence[Root]:
        settings = [_json(path) for path in self.settings_files(places, project)]
        overrides = {
            k: v for layer in settings for k, v in _map(layer.get("skillOverrides")).items()
        }
        hidden = frozenset(k for k, v in overrides.items() if v in ("off", "user-invocable-only"))
        users = {tool: Path.home() / tool for tool in (*_TOOL_FOLDERS, ".copilot")}
        users |= {".claude": places.claude, ".opencode": Path.home() / ".config/opencode"}
        in_project = {tool: project / tool for tool in (*_TOOL_FOLDERS, ".github")}
        found = [
            *(
                Root("project", at / "skills", project, home=tool)
                for tool, at in in_project.items()
            ),
            *(Root("user", at / "skills", home=tool) for tool, at in users.items()),
            *(Root("plugin", at / "skills", home=f"plugin:{n}") for n, at in _plugins(settings)),
        ]
        return [replace(r, format=_FORMAT, id_prefix=_PREFIX, left_out=hidden) for r in found]

    def settings_files(self, places: Places, project: Path) -> Sequence[Path]:
        """The list of plugins, and then the settings, weakest first."""
        return [
            places.claude / "plugins/installed_plugins.json",
            places.claude / "settings.json",
            project / ".claude/settings.json",
            project / ".claude/settings.local.json",
        ]


def _skill(file: ForeignFile) -> Way:
    description = f"{file.text('description')} {file.text('when_to_use')}".strip()
    description = (description or _first_paragraph(file.way.body))[:_LONGEST_DESCRIPTION]
    globs = file.globs("paths", names_at_any_depth=False)
    if _only_the_user_starts(file):
        way = file.way
    elif globs and not matches_every_file(globs):
        way = file.by_globs(globs)
    else:
        way = file.by_description(description, file.text("name"))
    return replace(way, skill=Skill(file.text("name") or file.name, description))


def _only_the_user_starts(file: ForeignFile) -> bool:
    if file.flag("disable-model-invocation", if_unreadable=True):
        return True
    policy = read_text(file.way.source.parent / _CODEX_POLICY, Problems(), FILE_BYTES)
    return file.name in file.way.root.left_out or bool(_ONLY_EXPLICIT.search(policy or ""))


def _first_paragraph(body: str) -> str:
    return " ".join(prose(_HEADING.sub("", body)).strip().partition("\n\n")[0].split())


def _plugins(settings: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, Path]]:
    """A project may enable a plugin, but only the user's own list says where one lies."""
    enabled = {k: v for layer in settings for k, v in _map(layer.get("enabledPlugins")).items()}
    for name, copies in _map(settings[0].get("plugins")).items():
        if enabled.get(name) and isinstance(copies, list):
            paths = (_map(copy).get("installPath") for copy in copies[:1])
            yield from ((name.partition("@")[0], Path(p)) for p in paths if isinstance(p, str))


def _json(path: Path) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        return _map(json.loads(read_text(path, Problems(), FILE_BYTES) or "{}"))
    return {}


def _map(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
