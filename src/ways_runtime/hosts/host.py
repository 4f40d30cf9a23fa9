"""The Host seam: all that the rest of the program may ask of a coding agent."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ways_runtime import registry
from ways_runtime.hosts.event import Event
from ways_runtime.library.way import Way
from ways_runtime.places import Places
from ways_runtime.text.safe import SizeLimit

# The last argument of the command that we write, so that we know our own hooks among a user's.
MARK = "# ways-hook, written by ways-runtime"


@dataclass(frozen=True)
class Reply:
    guidance: str = ""
    """For the model."""
    notice: str = ""
    """For the person."""
    refuses: bool = False
    """Whether the tool call is refused, with the guidance as the reason."""


@dataclass(frozen=True)
class Site:
    """Where hooks are installed."""

    places: Places
    environment: Mapping[str, str]
    project: Path | None
    """None means the user's own settings, for every project."""


@dataclass(frozen=True)
class Hooks:
    """What one settings file says about our hooks."""

    file: Path
    command: str | None
    """None when they are not installed."""
    intact: bool
    problems: tuple[str, ...] = ()
    """What keeps hooks from running, each with the step that the user has to take."""
    by_plugin: bool = False


class Host(Protocol):
    title: str
    program: str
    limit: SizeLimit
    """How much guidance one reply can carry whole."""
    when_gone: str
    """A shell command to run in the hook's place if our Python has been deleted."""
    renews_hooks: bool = False
    """Whether our entries may be rewritten unasked. Some hosts would stop trusting them."""
    loads_itself: Collection[str] = ()
    """The formats of guidance that it gives to the model with no help."""
    skill_tool: str = ""
    skill_homes: Collection[str] = ()
    """The tools' folders whose skills that tool can load."""

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        """None for a payload that is not understood, or of no concern."""

    def write(self, event: Event, reply: Reply) -> bytes:
        """One line, with no line end."""

    def prompt_payload(self, session: str, folder: Path, prompt: str) -> bytes:
        """What the host would send for this prompt."""

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        """What a saved conversation set going, by line. Nothing if another host wrote it."""

    def hooks(self, site: Site) -> Hooks:
        """Raises WaysError if the settings cannot be read, and so cannot safely be changed."""

    def install(self, site: Site, command: str) -> None: ...

    def uninstall(self, site: Site) -> None: ...

    def renew(self, site: Site, renewed: Callable[[str], str]) -> list[Path]:
        """Replace each command of ours with what `renewed` makes of it. Returns the files."""
        return []

    def skill_name(self, way: Way) -> str:
        """What its skill tool knows this skill by. Empty if it does not know it."""
        if way.skill and way.root.home in self.skill_homes:
            return way.skill.name
        return ""

    def advice(self, site: Site) -> list[str]:
        """How to remove another tool that does the same job, if there is one."""
        return []


def host_named(name: str = registry.DEFAULT_HOST) -> Host:
    host: Host = registry.load(registry.HOSTS[name])()
    return host
