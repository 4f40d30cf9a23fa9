"""Which of a project's Markdown files are guidance, most important first."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from ways_runtime.library.globs import globs_pattern
from ways_runtime.library.listing import MARKDOWN, SAMPLES, VENDORED, in_folder

AGENT_FILES = ("agents.md", "agents.override.md", "claude.md", "gemini.md")
COPILOT_FILE = ".github/copilot-instructions.md"

# Not even a link makes guidance of these. The `docs` setting can.
_NEVER = {
    "a changelog, a licence or a form": re.compile(
        r"(?:^|/)(?:change-?log|changes|history|news|release[-_ ]?notes|licen[cs]e|copying|notice"
        r"|authors|code[-_]of[-_]conduct|\w*pull_request_template)(?:[-_.][^/]*)?$|"
        + in_folder(r"\.?changesets?|changelogs?|release-notes|licenses|\w+_template")
    ),
    "vendored": VENDORED,
    "a way, a skill, a rule or a command": re.compile(
        r"(?:^|/)(?:skill\.md$|\.[^/]+/(?:ways|skills?|rules|instructions|commands?|agents?)/)"
    ),
}
_FOR_DEVELOPERS = re.compile(
    in_folder(
        r"architecture|design|dev|develop|development|contributing|internals?|adrs?|decisions"
        r"|rfcs?|runbooks?|playbooks?|operations|testing|conventions|\.agents|agent[-_]docs"
    )
    + r"|(?:^|/)(?:architecture|develop\w*|hacking|testing|releas\w+|conventions|style\w*)\.mdx?$"
)
_README = re.compile(r"(?:^|/)readme\.(?:md|mdx|markdown)$")
_IN_DOCS = re.compile(in_folder("docs?|documentation|handbook|wiki"))
_NAMED_FILE = re.compile(r"(?<![\w./%-])[\w./%-]{1,300}\.(?:mdx?|markdown)\b", re.IGNORECASE)


@dataclass
class Selection:
    files: list[str] = field(default_factory=list)
    """Relative to the project's top, most important first."""
    distant: list[str] = field(default_factory=list)
    """Those among them that may be a manual for the product's users."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Each with the reason."""


def is_for_agents(file: str) -> bool:
    return posixpath.basename(file).lower() in AGENT_FILES or file == COPILOT_FILE


def is_for_contributors(file: str) -> bool:
    return posixpath.basename(file).lower().startswith("contributing.")


def named_files(text: str) -> list[str]:
    """The Markdown files that a text links to, or just names."""
    return list(dict.fromkeys(map(unquote, _NAMED_FILE.findall(text))))


def select(
    listed: Sequence[str], globs: Sequence[str], named_in: Callable[[str], Iterable[str]]
) -> Selection:
    """`globs` are the `docs` setting. `named_in` gives the `named_files` of a document."""
    selection = Selection()
    added = set(_matching(listed, [glob for glob in globs if not glob.startswith("!")]))
    removed = set(_matching(listed, [glob[1:] for glob in globs if glob.startswith("!")]))
    eligible = []
    for file in (file for file in listed if file.lower().endswith(MARKDOWN)):
        reason = next((why for why, never in _NEVER.items() if never.search(file.lower())), "")
        if file in removed:
            selection.left_out[file] = "the `docs` setting leaves it out"
        elif reason and file not in added:
            selection.left_out[file] = reason
        else:
            eligible.append(file)

    def linked_from(sources: Sequence[str]) -> list[str]:
        known = set(eligible)
        return [file for source in sources for file in _targets(source, named_in(source), known)]

    # Shallow files first, so that a limit cuts off the deep ones.
    real = sorted((f for f in eligible if not SAMPLES.search(f.lower())), key=_depth)
    entries = [file for file in real if is_for_agents(file) or is_for_contributors(file)]
    linked = linked_from(entries)
    close = [*entries, *linked, *_found_by(_FOR_DEVELOPERS, real), *_found_by(_README, real)]
    chosen = dict.fromkeys([*close, *sorted(added)])
    further = dict.fromkeys([*linked_from(linked), *_found_by(_IN_DOCS, real)])
    selection.distant = [file for file in further if file not in chosen]
    selection.files = [*chosen, *selection.distant]
    for file in set(eligible).difference(selection.files):
        is_sample = SAMPLES.search(file.lower())
        selection.left_out[file] = "an example or a fixture" if is_sample else "nothing links to it"
    return selection


def _matching(files: Sequence[str], globs: Sequence[str]) -> Iterator[str]:
    if globs:
        yield from filter(globs_pattern(globs).search, files)


def _found_by(pattern: re.Pattern[str], files: Sequence[str]) -> list[str]:
    return [file for file in files if pattern.search(file.lower())]


def _depth(file: str) -> int:
    return file.count("/")


def _targets(source: str, names: Iterable[str], known: set[str]) -> Iterator[str]:
    """A name counts from its document's folder, or else from the top."""
    for name in names:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), name))
        from_top = posixpath.normpath(name.lstrip("/"))
        yield from [file for file in (beside, from_top) if file in known][:1]
