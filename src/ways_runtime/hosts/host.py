"""The Host seam: all that the rest of the program may ask of a coding agent."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ways_runtime import registry
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.loading import Instructions
from ways_runtime.library.way import Root, Way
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
    settles_skill_names: bool = True
    """False if it is a matter of chance which of two skills with one name it loads."""
    instructions: Instructions = Instructions()
    can_refuse: bool = True
    """Whether its reply can keep a tool from running."""
    reads_outside: bool = True
    """Whether its agent can read a file outside the project, if only by asking."""

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        """None for a payload that is not understood, or of no concern."""

    def write(self, event: Event, reply: Reply) -> bytes:
        """With no line end at its end."""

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

    def is_caller(self, payload: bytes, environment: Mapping[str, str]) -> bool:
        """Whether this host sent a payload that came through the default host's hooks."""
        return False

    def instructions_for(self, event: Event) -> Instructions:
        return self.instructions

    def skill_roots(self, places: Places, folder: Path) -> Sequence[Root]:
        """Where it finds skills, for one folder of a project. The first to have a name wins it."""
        return ()

    def skill_settings(self, places: Places, folder: Path) -> Sequence[Path]:
        """The files that `skill_roots` and `switches_off` depend on."""
        return ()

    def skill_folders(self, folders: Sequence[str]) -> Sequence[str]:
        """Of the folders from the top to where it started, those whose skills it lists."""
        return folders[::-1]

    def skill_name(self, way: Way) -> str:
        """What its skill tool calls a skill that lies in one of its roots. Empty for nothing."""
        return way.skill.name if way.skill else ""

    def switches_off(self, places: Places, folder: Path) -> Callable[[Way], bool]:
        """A test for the skills that the user has switched off in this host."""
        return lambda _: False

    def own_command(self, site: Site) -> Path | None:
        """The file that gives it a `/ways` command."""
        return None

    def advice(self, site: Site) -> list[str]:
        """How to remove another tool that does the same job, if there is one."""
        return []


def host_named(name: str = registry.DEFAULT_HOST) -> Host:
    host: Host = registry.load(registry.HOSTS[name])()
    return host
