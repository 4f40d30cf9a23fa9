"""The library as one client sees it: what it loads with no help, and which skills it can load."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from ways_runtime.delivery.render import quotation
from ways_runtime.hosts.host import Host
from ways_runtime.hosts.loading import Instructions
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.way import Way
from ways_runtime.text.safe import one_line
from ways_runtime.workspace import Workspace

_NAME_CHARS = 100
_VIEWS_KEPT = 16


class _Listed(NamedTuple):
    """The copy of a skill that a client finds."""

    rank: int
    """Of two skills with one name, the lower rank wins it."""
    name: str
    """What its skill tool calls it. Empty if the agent has to read the file."""
    source: Path


class ClientView:
    def __init__(
        self, workspace: Workspace, host: Host, instructions: Instructions, started_in: str
    ) -> None:
        library, project = workspace.library, workspace.project
        self.host = host
        self.folders = project.folders_down_to(started_in)
        self.instructions = instructions.in_force(project.top, self.folders)
        self.instruction_files = self.instructions.files_in(project.top, self.folders)
        sections = self.instructions.sections(library.documents, self.instruction_files)
        self.loaded_sections = frozenset(section.id for section in sections)
        self.loaded_rules = frozenset(
            way.id
            for way in library.ways
            if any(copy.root.format in host.loads_itself for copy in library.with_copies(way))
        )
        self.unavailable: dict[str, str] = {}
        """The skills not to point at, each with the reason."""
        self._listed: dict[str, _Listed] = {}
        skills = [way for way in library.ways if way.skill and way.root.format]
        if skills:
            self._list(skills, workspace)
            self._settle_names()
        self.unavailable_ids = frozenset(self.unavailable)

    @classmethod
    def of(
        cls, workspace: Workspace, host: Host, instructions: Instructions, started_in: str
    ) -> Self:
        views, key = workspace.client_views, (host.title, instructions, started_in)
        view: Self | None = views.get(key)
        if view is None:
            if len(views) >= _VIEWS_KEPT:
                views.clear()
            view = views[key] = cls(workspace, host, instructions, started_in)
        return view

    def text_of(self, way: Way) -> str:
        """What the model is given for it."""
        if isinstance(way, Section):
            return quotation(way)
        if way.skill is None:
            return way.body
        _, name, source = self._listed.get(way.id, _Listed(0, "", way.source))
        how = f"read {source} and follow it. The paths in it are relative to its folder."
        if name:
            how = f"load `{name}` with the {self.host.skill_tool} tool. It lies at {source}"
        return (
            f"The skill `{one_line(way.skill.name, _NAME_CHARS)}` may apply here. "
            f"{way.skill.description}\n\nIf it does, {how}"
        )

    def _list(self, skills: Sequence[Way], workspace: Workspace) -> None:
        host, places, top = self.host, workspace.places, workspace.project.top
        roots = [
            root
            for folder in host.skill_folders(self.folders)
            for root in host.skill_roots(places, top / folder)
        ]
        ranks = {folder: n for n, folder in enumerate(dict.fromkeys(r.folder for r in roots))}
        is_off = host.switches_off(places, top / self.folders[-1])
        for way in skills:
            copies = workspace.library.with_copies(way)
            listed = [
                _Listed(ranks[copy.root.folder], host.skill_name(copy), copy.source)
                for copy in copies
                if copy.root.folder in ranks
            ]
            if any(map(is_off, copies)):
                self.unavailable[way.id] = "it is switched off there"
            elif listed:
                self._listed[way.id] = min(listed)
            elif not (way.root.confined_to or host.reads_outside):
                self.unavailable[way.id] = "it is another tool's, and may not be read from here"

    def _settle_names(self) -> None:
        """A name loads only one skill, so a pointer by that name must describe that one."""
        winners: dict[str, str] = {}
        for way, listed in sorted(self._listed.items(), key=lambda item: item[1].rank):
            winner = winners.setdefault(listed.name.casefold(), way)
            if not listed.name or winner == way:
                continue
            if self.host.settles_skill_names:
                self.unavailable[way] = f"{winner} has its name"
            else:
                for clashing in (way, winner):
                    self._listed[clashing] = self._listed[clashing]._replace(name="")
