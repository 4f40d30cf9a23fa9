"""A way, as the rest of the program sees it, and the names of the files that lie beside it."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from ways_runtime.library.pattern import Pattern
from ways_runtime.problems import Location
from ways_runtime.project import Project
from ways_runtime.registry import OWN_FORMAT
from ways_runtime.settings import CORE_ID
from ways_runtime.text.chunk import text_digest
from ways_runtime.text.excerpt import with_response
from ways_runtime.text.overlap import TermCounts

CHECK = ".check.md"
LOCALES = ".locales.jsonl"
EXAMPLES = ".examples.jsonl"
GOLDEN = ".golden.jsonl"
GOLDEN_NONE = "golden-none.jsonl"


def fold_name(name: str) -> str:
    """File names as Windows and macOS compare them."""
    return unicodedata.normalize("NFC", name).lower()


def sidecar_stem(name: str) -> str:
    """The name of a file of guidance, without its extensions."""
    return Path(name).stem.removesuffix(".instructions")


def sidecar(guidance: Path, suffix: str) -> Path:
    return guidance.with_name(sidecar_stem(guidance.name) + suffix)


def sidecar_names(guidance: Path, suffix: str) -> list[str]:
    """Folded. Beside `x.instructions.md`, people write the sidecar's name in both ways."""
    return [fold_name(stem + suffix) for stem in (sidecar_stem(guidance.name), guidance.stem)]


CORE_ROOT = "core"
# The name of the root that stands in for the bundle's, in the repository that builds it.
LIBRARY_ROOT = "library"
_SUBJECT_CHARS = 300
_LEADING_DOT = "%2E"
# In the `/ways` command or skill that we write, which is no guidance to match.
OWN_COMMAND_MARK = "written by ways-runtime, and removed by `ways uninstall`"
MACRO = "macro.sh"
POSTCHECK = "postcheck.sh"


@dataclass(frozen=True)
class Root:
    name: str
    folder: Path
    confined_to: Path | None = None
    """The project, for a root that may have been cloned from a stranger."""
    format: str = ""
    """Set for another tool's folder, which is read in place and holds that format alone."""
    id_prefix: str = ""
    home: str = ""
    """The tool's folder that it lies in, such as `.agents`, or `plugin:NAME`."""
    only_file: str = ""
    """Set if the root is this one file in the folder."""
    left_out: frozenset[str] = frozenset()
    """The names of what its owner has switched off."""
    layer: str = ""
    """For a project's root, the subfolder that it belongs to. Its paths start from there."""

    @property
    def is_bundled(self) -> bool:
        return self.name in (CORE_ROOT, LIBRARY_ROOT)

    def folder_in(self, project: Project) -> Path:
        """Where its ways' scripts run, and their conditions look for files."""
        return project.top / self.layer if self.confined_to else project.folder


@dataclass(frozen=True)
class Alias:
    """A way's description and vocabulary in one language, which is what is embedded of it."""

    lang: str
    description: str
    vocabulary: str

    @property
    def text(self) -> str:
        return f"{self.description} {self.vocabulary}".rstrip()


@dataclass(frozen=True)
class Example:
    """A prompt that should fire a way, or should not."""

    prompt: str
    fires: bool = True
    response: str = ""
    at: Location = field(default=Location(Path()), compare=False)

    @property
    def text(self) -> str:
        """What is embedded."""
        if self.response:
            return with_response(self.prompt, self.response)
        return self.prompt


@dataclass(frozen=True)
class Triggers:
    """What a way and a check have in common: regexes, and where they apply."""

    pattern: Pattern | None = None
    strict: bool = False
    commands: Pattern | None = None
    files: Pattern | None = None
    globs: Pattern | None = None
    content: Pattern | None = None
    tools: Pattern | None = None
    finished_tools: Pattern | None = None
    """As `tools`, but only once the tool has run."""
    pauses: bool = False
    scopes: tuple[str, ...] = ()
    when_project: str | None = None
    when_file_exists: str | None = None

    @property
    def conditional(self) -> bool:
        return bool(self.when_project or self.when_file_exists)

    @property
    def regexes(self) -> dict[str, Pattern]:
        named = {"pattern": self.pattern, "commands": self.commands, "files": self.files}
        named |= {"globs": self.globs, "content": self.content, "tools": self.tools}
        named["tool_name"] = self.finished_tools
        return {key: pattern for key, pattern in named.items() if pattern}


@dataclass(frozen=True)
class StateTrigger:
    kind: str
    percent: float | None = None
    glob: str | None = None


@dataclass(frozen=True)
class Check:
    triggers: Triggers
    threshold: float
    anchor: str
    text: str


@dataclass(frozen=True)
class Skill:
    """What a pointer to a skill says of it, in its author's words."""

    name: str
    description: str


@dataclass(frozen=True)
class Way:
    """The names of its fields, and of theirs, are the keys of a bundle's `ways.json`."""

    id: str
    root: Root = field(default=Root("core", Path()), compare=False)
    file: str = ""
    """Relative to the root."""
    description: str = ""
    vocabulary: str = ""
    body: str = ""
    triggers: Triggers = Triggers()
    state: StateTrigger | None = None
    refire: float | str = "normal"
    macro: str | None = None
    scripts: tuple[str, ...] = ()
    locales: tuple[Alias, ...] = ()
    check: Check | None = None
    pattern_keep: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    exclusions: tuple[str, ...] = ()
    """What another format's description says that it is not for."""
    format: str = OWN_FORMAT
    skill: Skill | None = None
    sets_refire: bool = False
    """Otherwise a way of the usual `refire` waits twice as long each time that it returns."""
    places: Mapping[str, Location] = field(default_factory=dict, compare=False)
    """Of each frontmatter key, for messages. The check's keys begin `check.`."""

    @cached_property
    def source(self) -> Path:
        return self.root.folder / self.file

    @property
    def is_bundled(self) -> bool:
        """A bundle's way gives way to the project's and the user's guidance."""
        return self.root.is_bundled

    @property
    def is_for_one_folder(self) -> bool:
        """A subfolder's guidance, with no globs that would keep it to that folder anyway."""
        return bool(self.root.layer) and not self.triggers.globs

    @property
    def embeddable(self) -> bool:
        return bool(self.description and self.vocabulary) and self.id != CORE_ID

    @property
    def aliases(self) -> tuple[Alias, ...]:
        """The English anchor, then the locales."""
        return (Alias("en", self.description, self.vocabulary), *self.locales)

    @property
    def subject(self) -> str:
        """What it is about, in few words."""
        return self.aliases[0].text.strip() or self.body[:_SUBJECT_CHARS]

    @cached_property
    def all_examples(self) -> tuple[Example, ...]:
        return (*(Example(phrase, fires=False) for phrase in self.exclusions), *self.examples)

    @property
    def all_triggers(self) -> tuple[Triggers, ...]:
        if self.check:
            return (self.triggers, self.check.triggers)
        return (self.triggers,)

    @property
    def skill_names(self) -> set[str]:
        """Hosts differ in whether they go by its label or its folder."""
        if self.skill is None:
            return set()
        return {self.skill.name.casefold(), self.id.rpartition("/")[2].casefold()}

    @property
    def shown_text(self) -> str:
        """Less what a macro or a host adds. A skill's body is only matched, and never shown."""
        if self.skill:
            return self.skill.description
        return self.body

    @cached_property
    def digest(self) -> str:
        """Names the text that is embedded, so that a copy of a bundled way reuses its vectors."""
        texts = json.dumps([[alias.text for alias in self.aliases], self.body])
        return hashlib.sha256(texts.encode()).hexdigest()[:24]

    @cached_property
    def body_digest(self) -> str:
        """The same for two copies of one text."""
        return text_digest(self.body)

    # A way outlives many indexes of its library, so each of these is counted only once.

    @cached_property
    def terms(self) -> TermCounts:
        return TermCounts.of(self.aliases[0].text, self.id.rpartition("/")[2], self.body)

    @cached_property
    def terms_with_locales(self) -> TermCounts:
        aliases = (alias.text for alias in self.aliases)
        return TermCounts.of(*aliases, self.id.rpartition("/")[2], self.body)

    @cached_property
    def example_terms(self) -> TermCounts:
        return TermCounts.of(*(example.prompt for example in self.examples if example.fires))

    def taught(self, examples: Iterable[Example]) -> Self:
        """Where two examples have the same words, the later one holds."""
        by_words = {
            (example.prompt, example.response): example for example in (*self.examples, *examples)
        }
        return replace(self, examples=tuple(by_words.values()))

    def script(self, name: str) -> Path | None:
        return next(
            (self.source.parent / script for script in self.scripts if script.lower() == name), None
        )

    def at(self, key: str = "") -> Location:
        return self.places.get(key, Location(self.source))


def lesson_folder(way: str) -> str:
    """Where a root keeps examples for another root's way. No folder's name may open with a dot."""
    return re.sub(r"(?:^|(?<=/))\.", _LEADING_DOT, way)


def way_of_lessons(folder: str) -> str:
    return unicodedata.normalize("NFC", folder).replace(_LEADING_DOT, ".")


def ancestors(way: str) -> Iterator[str]:
    """Nearest first."""
    while way := way.rpartition("/")[0]:
        yield way


def tree_order(way: str) -> list[str]:
    return way.split("/")
