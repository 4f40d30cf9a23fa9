"""Globs, as people write them in frontmatter, turned into regexes over a relative path."""

import re
from collections.abc import Sequence

from ways_runtime.library.pattern import Pattern
from ways_runtime.problems import InvalidError

_LIST_TOKEN = re.compile(r"\\.|[,{}()\[\]]", re.DOTALL)
_LONGEST_CHARS = 1000
_CHARS_QUOTED = 60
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


def as_in_gitignore(glob: str) -> str:
    """Claude Code drops a closing `/**`, and whatever a glob matches may be a folder."""
    sign, glob = _sign_apart(glob)
    glob = glob.removesuffix("/**") or "**"
    start = "" if "/" in glob.rstrip("/") else "**/"
    return f"{sign}{start}{glob.rstrip('/')}{{,/**}}"


def as_in_vs_code(glob: str) -> str:
    """A relative glob may start in any folder."""
    sign, glob = _sign_apart(glob)
    return sign + (glob if glob.startswith(("/", "**")) else f"**/{glob.removeprefix('./')}")


def _sign_apart(glob: str) -> tuple[str, str]:
    """The `!` of a glob that leaves files out, and the rest. `!(` opens a group."""
    sign = "!" * (glob.startswith("!") and not glob.startswith("!("))
    return sign, glob.removeprefix(sign)


def globs_pattern(globs: Sequence[str]) -> Pattern:
    """It matches a path that one of the globs does, and that none after a `!` does."""
    wanted, unwanted = list[str](), list[str]()
    for glob in globs:
        if "${" in glob:
            cause = f"`{glob}` holds an editor's variable, which has no value here"
            raise InvalidError(cause, "write the path itself")
        sign, rest = _sign_apart(glob)
        (unwanted if sign else wanted).append(_regex(rest))
    exceptions = "".join(f"(?!{regex})" for regex in unwanted)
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


def _regex(glob: str) -> str:
    # Few libraries have a glob, and a bundle's are translated already.
    from wcmatch._wcparse import PatternLimitException
    from wcmatch.glob import BRACE, DOTGLOB, EXTGLOB, FORCEUNIX, GLOBSTAR, translate

    if glob.count("{") > glob.count("}") + glob.count("\\{"):
        raise InvalidError(f"`{glob[:_CHARS_QUOTED]}` never closes a `{{`", "add the `}`")
    is_bare_name = "/" not in glob.rstrip("/")
    # People write `**.kt` for any depth, and a space after the comma in `{ts, tsx}`.
    glob = re.sub(r"\*{2,}+(?=[^/])", "**/*", glob.removeprefix("./").strip("/")).replace(", ", ",")
    if is_bare_name:
        glob = f"**/{glob}"
    may_be_a_folder = "*" not in glob.rpartition("/")[2]
    try:
        if len(glob) > _LONGEST_CHARS:
            raise PatternLimitException
        flags = GLOBSTAR | BRACE | EXTGLOB | DOTGLOB | FORCEUNIX
        regexes, _ = translate([glob, *[f"{glob}/**"] * may_be_a_folder], flags=flags)
    except (PatternLimitException, RecursionError):
        cause = f"`{glob[:_CHARS_QUOTED]}` is too large to compile"
        raise InvalidError(cause, "shorten it, or write `*` for a long list") from None
    return f"(?:{'|'.join(regexes)})"
