"""Globs, as people write them in frontmatter, turned into regexes over a relative path."""

import re
from collections.abc import Sequence

from ways_runtime.library.pattern import Pattern
from ways_runtime.problems import InvalidError

_LIST_TOKEN = re.compile(r"\\.|[,{}()\[\]]", re.DOTALL)
_GLOB_TOKEN = re.compile(r"(?:\*\*+/)+|\*+|\[[!^]?[^\[\]/\\]+\]|\\?.", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}
_ALTERNATIVES = {"{": "(?:", ",": "|", "}": ")"}
# A glob that matches both of these names no kind of file and no folder.
_ANY_FILES = ("zq.qz", "zq/qz/zz.qq")


def split_list(text: str, comma: str = ",") -> list[str]:
    """`a, b` or `[a, b]`, with or without quotes. A comma inside brackets does not split."""
    items = _split(text, comma)
    if len(items) == 1 and text.startswith("[") and text.endswith("]"):
        inner = text[1:-1]
        if not _closes_early(inner):
            items = _split(inner, ",")
    return list(filter(None, (item.strip().strip("\"'“”‘’").strip() for item in items)))


def globs_pattern(globs: Sequence[str], *, names_at_any_depth: bool = True) -> Pattern:
    """It matches a path that one of the globs does, and that none after a `!` does."""
    wanted, unwanted = [], []
    for glob in globs:
        if "${" in glob:
            cause = f"`{glob}` holds an editor's variable, which has no value here"
            raise InvalidError(cause, "write the path itself")
        regex = _regex(glob.removeprefix("!"), names_at_any_depth)
        if glob.startswith("!"):
            unwanted.append(regex)
        else:
            wanted.append(regex)
    exceptions = "".join(f"(?!{regex}$)" for regex in unwanted)
    return Pattern.parse(f"^{exceptions}(?:{'|'.join(wanted) or '.*'})$")


def matches_every_file(globs: Pattern) -> bool:
    return all(map(globs.search, _ANY_FILES))


def _split(text: str, comma: str) -> list[str]:
    items, start, depth = [], 0, 0
    for token in _LIST_TOKEN.finditer(text):
        if token[0] in "{([":
            depth += 1
        elif token[0] in "})]":
            depth = max(depth - 1, 0)
        elif depth == 0 and text.startswith(comma, token.start()):
            items.append(text[start : token.start()])
            start = token.end()
    return [*items, text[start:]]


def _closes_early(inner: str) -> bool:
    """As `[Mm]ain.[ch]` does, which is no list."""
    return "]" in inner.partition("[")[0]


def _regex(glob: str, names_at_any_depth: bool) -> str:
    is_bare_name = "/" not in glob.rstrip("/")
    glob = glob.removeprefix("./").strip("/")
    parts, depth = [], 0
    for token in _GLOB_TOKEN.findall(glob):
        if token.startswith("**"):
            parts.append("(?:.*/)?" if token.endswith("/") else ".*")
        elif token in _WILDCARDS:
            parts.append(_WILDCARDS[token])
        elif token == "{" or (depth and token in _ALTERNATIVES):
            depth += (token == "{") - (token == "}")
            parts.append(_ALTERNATIVES[token])
        elif token.startswith("[") and len(token) > 1:
            parts.append(_character_class(token[1:-1]))
        elif token != " " or parts[-1:] != ["|"]:
            parts.append(re.escape(token[-1]))
    if depth:
        raise InvalidError(f"`{glob}` never closes a `{{`", "add the `}`")
    if is_bare_name and names_at_any_depth:
        parts.insert(0, "(?:.*/)?")
    if "*" not in glob.rpartition("/")[2]:
        parts.append("(?:/.*)?")  # It may name a folder.
    return "".join(parts)


def _character_class(inside: str) -> str:
    opening = "[^/" if inside[0] in "!^" and inside[1:] else "["
    members = inside[1:] if opening != "[" else inside
    return f"{opening}{'-'.join(map(re.escape, members.split('-')))}]"
