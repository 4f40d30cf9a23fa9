"""Editing the `ways` switches in a settings file, and leaving every other byte of it alone."""

import json
import re
from pathlib import Path

import yaml

from ways_runtime.files import parse_yaml
from ways_runtime.hosts.their_files import read_exactly, write_exactly
from ways_runtime.problems import Location, Problems, WaysError

_KEY = "ways"
_BOM = "\ufeff"
_NEEDS_NO_QUOTES = re.compile(r"\w[\w./-]*")
_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r?\n)?")

Entry = tuple[yaml.Node, yaml.Node]


def set_switch(path: Path, way: str, is_on: bool | None) -> None:
    """None takes the switch out. Raises WaysError, with nothing written, if that is not safe."""
    saved = read_exactly(path) or ""
    text = saved.removeprefix(_BOM)
    others, switches = _content(text, path)
    edited = _edited(text, way, is_on)
    switches.pop(_folded(way), None)
    if is_on is not None:
        switches[_folded(way)] = json.dumps(is_on)
    if _content(edited, path) != (others, switches):
        raise WaysError(f"{path} has a layout that cannot be edited safely; edit `{_KEY}` by hand")
    if edited != text:
        write_exactly(path, saved[: len(saved) - len(text)] + edited)


def switches_in(path: Path) -> list[str]:
    """In lower case."""
    return list(_content((read_exactly(path) or "").removeprefix(_BOM), path)[1])


def _content(text: str, path: Path) -> tuple[dict[str, object], dict[str, object]]:
    """The other settings, and the switches."""
    problems = Problems()
    with problems.catching(Location(path)):
        content = {
            k.lower(): v for k, v in parse_yaml(text, Location(path), problems).content.items()
        }
    problems.raise_errors()
    switches = content.pop(_KEY, None)
    if not isinstance(switches, dict):
        if switches not in (None, "", "~", "null"):
            raise WaysError(f"{path}: `{_KEY}` is not a map of ids to true or false; correct it")
        switches = {}
    return content, {_folded(name): value for name, value in switches.items()}


def _edited(text: str, way: str, is_on: bool | None) -> str:
    top = yaml.compose(text, yaml.BaseLoader)
    section = _entry(top, _KEY)
    entry = section and _entry(section[1], way)
    if is_on is None:
        return _without(text, entry, section[1]) if section and entry else text
    if entry:
        return _spliced(text, entry[1].start_mark.index, entry[1].end_mark.index, json.dumps(is_on))
    name = way if _NEEDS_NO_QUOTES.fullmatch(way) else json.dumps(way, ensure_ascii=False)
    return _with(text, f"{name}: {json.dumps(is_on)}", top, section)


def _with(text: str, switch: str, top: yaml.Node | None, section: Entry | None) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if section is None:
        if top and _is_flow(top):
            return _first_in(text, top, f"{_KEY}: {{{switch}}}")
        indent = " " * top.start_mark.column if isinstance(top, yaml.MappingNode) else ""
        lines = f"{indent}{_KEY}:{newline}{indent}  {switch}{newline}"
        return _after_line(text, len(text), lines, newline)
    key, switches = section
    if _is_flow(switches):
        return _first_in(text, switches, switch)
    if isinstance(switches, yaml.MappingNode):
        last_key, last_value = switches.value[-1]
        line = f"{' ' * last_key.start_mark.column}{switch}{newline}"
        return _after_line(text, last_value.end_mark.index, line, newline)
    text = _spliced(text, switches.start_mark.index, switches.end_mark.index, "")
    line = f"{' ' * key.start_mark.column}  {switch}{newline}"
    return _after_line(text, key.end_mark.index, line, newline)


def _without(text: str, entry: Entry, switches: yaml.Node) -> str:
    """A comment on its line stays. A `ways:` that is left with nothing at all goes."""
    start, end = entry[0].start_mark.index, entry[1].end_mark.index
    if _is_flow(switches):
        return text[:start] + re.sub(r"^\s*,[ ]*", "", text[end:])
    rest = _rest_of_line(text, end)
    if rest.strip():
        return text[:start] + text[end:].lstrip(" ")
    before = text[:start].rstrip(" ")
    if len(switches.value) == 1:
        before = re.sub(rf"(?m)^ *{_KEY}:\r?\n\Z", "", before)
    return before + text[end + len(rest) :]


def _entry(node: yaml.Node | None, name: str) -> Entry | None:
    """The last of that name, since that is the one that counts."""
    entries = node.value if isinstance(node, yaml.MappingNode) else []
    return next((e for e in reversed(entries) if _folded(str(e[0].value)) == _folded(name)), None)


def _folded(name: str) -> str:
    return name.casefold().strip("/")


def _is_flow(node: yaml.Node) -> bool:
    return isinstance(node, yaml.MappingNode) and bool(node.flow_style)


def _first_in(text: str, braces: yaml.Node, entry: str) -> str:
    inside = braces.start_mark.index + 1
    return _spliced(text, inside, inside, entry + ", " * bool(braces.value))


def _after_line(text: str, index: int, lines: str, newline: str) -> str:
    end = index + len(_rest_of_line(text, index))
    is_unfinished = end and not text[:end].endswith("\n")
    return _spliced(text, end, end, (newline if is_unfinished else "") + lines)


def _rest_of_line(text: str, index: int) -> str:
    rest = _REST_OF_LINE.match(text, index)
    assert rest
    return rest[0]


def _spliced(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]
