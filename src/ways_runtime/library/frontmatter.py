"""Splitting a way file into its keys and its body.

Authors leave regexes and descriptions unquoted, so frontmatter as a whole is often not YAML. It is
read a key at a time: text keys as typed, and the others as YAML if they are YAML.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ways_runtime.files import Document, parse_yaml
from ways_runtime.library.globs import split_list
from ways_runtime.problems import Location, Problems

REGEX_KEYS = ("pattern", "commands", "files", "content", "tools")
KNOWN_KEYS = (
    *("description", "vocabulary", *REGEX_KEYS, "globs", "action"),
    *("pattern_strict", "pattern_keep", "scope", "when", "trigger", "threshold", "path"),
    *("refire", "macro", "requires", "scan_exclude", "tool_name", "tool_event"),
)
# These two include the other formats' keys.
_TEXT_KEYS = ("description", "vocabulary", "when_to_use", *REGEX_KEYS)
_GLOB_KEYS = ("globs", "paths", "applyto")

_HEAD_BYTES = 4096
_ONLY_IN_A_WAY = re.compile(
    rb"^(vocabulary|pattern|commands|files|refire|macro|action|content)[ \t]*:"
    # Some skills have a `trigger` too, which names a command.
    rb"|^trigger[ \t]*:[ \t\"']*(session-start|context-threshold|file-exists)",
    re.MULTILINE | re.I,
)
_FENCE = re.compile(r"\s*-{3,}\s*")
_KEY = re.compile(r"""["']?([A-Za-z_][\w-]*)["']?\s*:(.*)""")
_BLOCK_HEADER = re.compile(r"[|>][+\-\d]{0,2}\s*(#.*)?")
_WRAP_AT_A_BAR = re.compile(r"\|\n|\n\|")
_DOUBLE_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"(?:\s+#.*)?')
_SINGLE_QUOTED = re.compile(r"'((?:[^']|'')*)'(?:\s+#.*)?")


@dataclass
class _Entry:
    key: str
    at: Location
    rest_of_line: str
    more_lines: list[str]


def split(text: str, file: Path, problems: Problems) -> tuple[Document, str] | None:
    """The frontmatter and the body. None for a file that does not open with frontmatter."""
    lines = text.split("\n")
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if not _FENCE.fullmatch(lines[start]):
        return None
    end = next((i for i in range(start + 1, len(lines)) if _FENCE.fullmatch(lines[i])), None)
    head = textwrap.dedent("\n".join(lines[start + 1 : end])).split("\n")
    is_key = _KEY.fullmatch if end else _is_known_key
    if any(map(str.strip, head)) and not any(map(is_key, head)):
        return None  # The dashes were a horizontal rule.
    if end is None:
        cause = "the frontmatter is never closed"
        problems.error(Location(file, start + 1), cause, "end it with a line of `---`")
        return None

    content: dict[str, Any] = {}
    key_lines: dict[str, int] = {}
    for entry in _entries(head, Location(file, start + 2), problems):
        if entry.key in content:
            cause = f"`{entry.key}` is also set on line {key_lines[entry.key]}, which is ignored"
            problems.warn("repeated key", entry.at, cause, "keep one of the two")
        with problems.catching(entry.at, f"`{entry.key}`"):
            content[entry.key] = _value(entry, problems)
        key_lines[entry.key] = entry.at.line
    return Document(file, content, key_lines), "\n".join(lines[end + 1 :]).strip()


def opening(path: Path) -> bytes:
    """The start of a file's frontmatter, for a quick look. Empty if it has none."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).translate(None, b"\0\xef\xbb\xbf\xff\xfe").lstrip()
    except OSError:
        return b"---"  # Reading it in full reports the cause.
    if not head.startswith(b"---"):
        return b""
    return head.partition(b"\n---")[0]


def has_way_keys(path: Path) -> bool:
    return bool(_ONLY_IN_A_WAY.search(opening(path)))


def _entries(lines: list[str], first: Location, problems: Problems) -> Iterator[_Entry]:
    entry = None
    for number, line in enumerate(lines, first.line):
        at = Location(first.file, number)
        found = _KEY.fullmatch(line)
        if found:
            if entry:
                yield entry
            entry = _Entry(found[1].lower(), at, found[2].strip(), [])
        elif line.startswith("#") or not line.strip():
            continue
        elif entry and line.startswith((" ", "\t", "- ", "]")):
            entry.more_lines.append(line.expandtabs(2).rstrip())
        else:
            problems.warn("stray line", at, "this line is ignored", "write it as `key: value`")
    if entry:
        yield entry


def _is_known_key(line: str) -> bool:
    return bool((found := _KEY.fullmatch(line)) and found[1].lower() in KNOWN_KEYS)


def _value(entry: _Entry, problems: Problems) -> Any:
    if entry.key in _TEXT_KEYS:
        return _text_value(entry, problems)
    if entry.key in _GLOB_KEYS:
        return _globs_value(entry)
    return _yaml_value(entry)


def _globs_value(entry: _Entry) -> list[str]:
    """YAML would take a leading `*` for an alias, and braces for a map."""
    lines = [f" {line}".partition(" #")[0] for line in (entry.rest_of_line, *entry.more_lines)]
    items = [line.strip().removeprefix("- ").replace("\\\\", "\\") for line in lines]
    if _BLOCK_HEADER.fullmatch(items[0]) or items[0] in ("null", "~"):
        del items[0]
    return split_list(",".join(filter(None, items)))


def _yaml_value(entry: _Entry) -> Any:
    """What is not YAML, such as the glob `*.tf`, is taken as typed."""
    source = "\n".join([f"{entry.key}: {entry.rest_of_line}", *entry.more_lines])
    content = parse_yaml(source, entry.at, Problems()).content
    if content:
        return content.get(entry.key, "")
    nested = filter(None, (_KEY.fullmatch(line.strip()) for line in entry.more_lines))
    return entry.rest_of_line or {found[1]: _unquoted(found[2].strip()) for found in nested}


def _text_value(entry: _Entry, problems: Problems) -> str:
    is_regex = entry.key in REGEX_KEYS
    if _BLOCK_HEADER.fullmatch(entry.rest_of_line):
        block = str(_yaml_value(entry)).strip()
        if is_regex:
            return _WRAP_AT_A_BAR.sub("|", block)
        return " ".join(block.split())
    more = [line.strip() for line in entry.more_lines if not line.lstrip().startswith("#")]
    if not entry.rest_of_line and more and all(line.startswith("- ") for line in more):
        items = [_unquoted(line[2:].strip()) for line in more]
        if is_regex:
            return "|".join(f"(?:{item})" for item in items)
        return " ".join(items)
    if any(map(_is_known_key, more)):
        cause = f"an indented key below is read as part of `{entry.key}`"
        problems.warn("stray line", entry.at, cause, "start every key at the margin")
    lines = "\n".join([entry.rest_of_line, *more]).strip()
    return _unquoted((_WRAP_AT_A_BAR.sub("|", lines) if is_regex else lines).replace("\n", " "))


def _unquoted(value: str) -> str:
    found = _SINGLE_QUOTED.fullmatch(value)
    if found:
        return found[1].replace("''", "'")
    found = _DOUBLE_QUOTED.fullmatch(value)
    if found:
        # Only these two escapes are undone: in a regex, `\b` means a boundary, not a backspace.
        return re.sub(r'\\(["\\])', r"\1", found[1])
    return value
