"""Reading the text, JSONL and YAML files that people write."""

import json
import os
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ways_runtime import values
from ways_runtime.limits import YAML_DEPTH
from ways_runtime.problems import InvalidError, Location, Problems, nearest

if TYPE_CHECKING:
    import yaml

T = TypeVar("T")

_TYPO_LIKENESS = 0.8
_SAVE_AS_UTF8 = "save it as UTF-8, not UTF-16 or a Windows code page"


Stamp = tuple[int, int, int, int] | None


def stamp(path: str | Path) -> Stamp:
    """A value that changes whenever the file or folder does. None while it is absent."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns


def size_in(stamp: Stamp) -> int:
    return stamp[0] if stamp else 0


def is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def read_text(path: Path, problems: Problems, max_bytes: int | None = None) -> str | None:
    """The file's text, or None after recording why not."""
    try:
        found = path.stat()
        if max_bytes and (found.st_size > max_bytes or not stat.S_ISREG(found.st_mode)):
            cause = f"not a regular file of at most {max_bytes / 2**20:g} MB"
            problems.error(Location(path), cause, "shorten it, or split it")
            return None
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problems.error(Location(path, line), "the file is not UTF-8", _SAVE_AS_UTF8)
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
        problems.error(Location(path), cause, "check its path and permissions")
    else:
        if "\0" not in text:
            return text
        problems.error(Location(path), "the file holds NUL bytes", _SAVE_AS_UTF8)
    return None


@dataclass(frozen=True)
class Row:
    """One object of a JSONL file."""

    at: Location
    fields: Mapping[str, Any]

    def refuse_typos(self, known: Collection[str]) -> None:
        """Other keys are the writer's own notes, but a misspelt one would be lost in silence."""
        for key in self.fields.keys() - known:
            meant = nearest(key, set(known) - self.fields.keys(), _TYPO_LIKENESS)
            if meant:
                raise InvalidError(f"unknown key `{key}`", f"rename `{key}` to `{meant}`")

    def optional(self, key: str, convert: Callable[[Any], T], default: T) -> T:
        if self.fields.get(key) in (None, ""):
            return default
        return self.required(key, convert)

    def required(self, key: str, convert: Callable[[Any], T]) -> T:
        if self.fields.get(key) is None:
            typo = nearest(key, self.fields.keys() - {key})
            remedy = f"rename `{typo}` to `{key}`" if typo else "add it"
            raise InvalidError(f"the row has no `{key}`", remedy)
        try:
            return convert(self.fields[key])
        except InvalidError as invalid:
            raise invalid.under(key) from None


def read_rows(
    path: Path, parse: Callable[[Row], T], problems: Problems, max_bytes: int | None = None
) -> list[T]:
    """Each good row of a JSONL file. Blank lines and `#` comments are passed over."""
    parsed = []
    for number, line in enumerate((read_text(path, problems, max_bytes) or "").split("\n"), 1):
        content = line.strip()
        if content and not content.startswith("#"):
            at = Location(path, number)
            with problems.catching(at):
                parsed.append(parse(Row(at, _json_object(content))))
    return parsed


def _json_object(line: str) -> dict[str, Any]:
    remedy = "write one JSON object a line, with straight double quotes"
    try:
        parsed = json.loads(line)
    except json.JSONDecodeError as error:
        raise InvalidError(f"not JSON ({error.msg}, column {error.colno})", remedy) from None
    except (ValueError, RecursionError):
        raise InvalidError("a number or a nesting is too large to read", remedy) from None
    if not isinstance(parsed, dict):
        raise InvalidError("the row is not a JSON object", remedy)
    return {key.strip().lower(): value for key, value in parsed.items()}


@dataclass(frozen=True)
class Document:
    """A YAML map and the line of each key."""

    file: Path
    content: Mapping[str, Any] = field(default_factory=dict)
    lines: Mapping[str, int] = field(default_factory=dict)
    """By dotted path, in lower case."""

    def at(self, key: str) -> Location:
        return Location(self.file, self.lines.get(key, 1))


def read_yaml(path: Path, problems: Problems, max_bytes: int | None = None) -> Document:
    with problems.catching(Location(path)):
        return parse_yaml(read_text(path, problems, max_bytes) or "", Location(path), problems)
    return Document(path)


def parse_yaml(source: str, start: Location, problems: Problems) -> Document:
    """Scalars stay as typed, for each key's converter to read.

    YAML's own guesses would make `1e-3` a string, and `off` and the language `no` booleans.
    """
    import yaml  # A hook with no settings file and no ways of the user's never needs it.

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        # Nested aliases let a few lines in a cloned repository unfold into gigabytes.
        depth = 0
        for event in yaml.parse(source, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > YAML_DEPTH:
                raise InvalidError(f"it nests more than {YAML_DEPTH} deep", "flatten it")
            if isinstance(event, yaml.AliasEvent):
                problem = "aliases such as `*name` are not read"
                raise yaml.MarkedYAMLError(None, None, problem, cast(yaml.Mark, event.start_mark))
        node = yaml.compose(source, loader)
        content = yaml.load(source, loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        at = Location(start.file, start.line + (mark.line if mark else 0))
        cause = f"not valid YAML ({getattr(error, 'problem', error)})"
        problems.error(at, cause, "use plain spaces, and quote what holds `: `, `#` or `*`")
        return Document(start.file)
    if node is None or not content:
        return Document(start.file)
    lines: dict[str, int] = {}
    for key, line in _key_lines(node, ""):
        if key in lines:
            cause = f"`{key}` is also set on line {lines[key]}, which is ignored"
            at = Location(start.file, start.line + line)
            problems.warn("repeated key", at, cause, "merge the two")
        lines[key] = start.line + line
    return Document(start.file, values.mapping(content), lines)


def _key_lines(node: "yaml.Node", prefix: str) -> Iterator[tuple[str, int]]:
    if isinstance(node.value, list) and type(node).__name__ == "MappingNode":
        for key, value in node.value:
            path = f"{prefix}{key.value}".lower()
            yield path, key.start_mark.line
            yield from _key_lines(value, f"{path}.")
