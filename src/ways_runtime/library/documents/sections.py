"""Cutting a Markdown document into sections: at headings, and between blocks where one is long."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ways_runtime.library import frontmatter
from ways_runtime.library.way import Root, Way
from ways_runtime.problems import Problems
from ways_runtime.registry import DOCUMENTS
from ways_runtime.text.chunk import without_comments, without_links
from ways_runtime.text.overlap import TermCounts
from ways_runtime.text.words import code_terms

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

ID_PREFIX = "documents/"

_SECTION_CHARS = 1500
_PASSAGE_CHARS = 350
_EMBEDDED_CHARS = 600
_SLUG_CHARS = 80
_FEWEST_WORDS = 3
_MDX_STATEMENT = re.compile(r"(?:import|export)\s")
_DIRECTIVE = re.compile(
    r"\b(?:must|never|always|should|do not|don't|avoid|prefer|required?|instead|before|only)\b",
    re.IGNORECASE,
)
_HEADING_MARKUP = re.compile(r"\{#[\w-]+\}|</?[a-z][^<>]{0,200}>|[`*]")


@dataclass(frozen=True)
class Section(Way):
    """A way whose text is part of a team's document."""

    lines: tuple[int, int] = (1, 1)
    """The first and the last, counted from 1."""
    headings: tuple[str, ...] = ()
    """Outermost first."""
    blocks: tuple[str, ...] = field(default=(), compare=False)
    """Its paragraphs, list items, rows of tables and code."""

    @property
    def embeddable(self) -> bool:
        return True

    @property
    def subject(self) -> str:
        return " > ".join(self.headings[-2:]) or self.passages[0]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.lines[0]}-{self.lines[1]}"

    @cached_property
    def directives(self) -> int:
        """How often it tells the reader what to do."""
        return len(_DIRECTIVE.findall(self.body))

    @cached_property
    def passages(self) -> list[str]:
        """Its blocks, joined where short, under its headings. A prompt is compared with each."""
        passages = [""]
        for block in self.blocks:
            if passages[-1] and len(passages[-1]) + len(block) > _PASSAGE_CHARS:
                passages.append("")
            passages[-1] += f"{without_links(block)}\n"
        title = " > ".join(self.headings[-2:])
        return [f"{title}: {passage}"[:_EMBEDDED_CHARS] for passage in passages]

    @cached_property
    def terms(self) -> TermCounts:
        """Of its path, headings and text. The headings count twice."""
        texts = (self.file, self.description, self.description, without_links(self.body))
        return TermCounts.counting(code_terms(" ".join(texts)))

    @cached_property
    def heading_terms(self) -> TermCounts:
        return TermCounts.counting(code_terms(" ".join(self.headings)))

    @cached_property
    def passage_terms(self) -> list[TermCounts]:
        return [TermCounts.counting(code_terms(passage)) for passage in self.passages]


class _Block(NamedTuple):
    start: int
    end: int
    """Lines, counted from 0. The end is the line after it."""
    heading_level: int = 0
    heading: str = ""
    table_head: str = ""
    """For a row, the lines that name its columns."""


def sections_of(text: str, file: str, root: Root) -> list[Section]:
    """`file` is the document's path in the root."""
    title, lines = _without_frontmatter(text, Path(file))
    sections, slugs = [], Counter[str]()
    for headings, heading_line, blocks in _under_each_heading(_blocks(lines, file), title):
        slug = _unused_slug(headings, slugs)
        for number, part in enumerate(_parts(blocks, lines), 1):
            texts = ["\n".join(lines[block.start : block.end]) for block in part]
            body = "\n".join([part[0].table_head, *lines[part[0].start : part[-1].end]])
            body = without_comments(body).strip("\n")
            if len(body.split(maxsplit=_FEWEST_WORDS)) < _FEWEST_WORDS:
                continue
            first = heading_line if number == 1 and heading_line is not None else part[0].start
            sections.append(
                Section(
                    id=f"{ID_PREFIX}{file}#{slug}{f'~{number}' if number > 1 else ''}",
                    root=root,
                    file=file,
                    description=" > ".join(headings),
                    body=body.rstrip(),
                    format=DOCUMENTS,
                    lines=(first + 1, part[-1].end),
                    headings=headings,
                    blocks=tuple(filter(str.strip, map(without_comments, texts))),
                )
            )
    return sections


def _without_frontmatter(text: str, path: Path) -> tuple[str, list[str]]:
    """The frontmatter's title, and the lines. The frontmatter's own are left blank."""
    lines, problems = text.split("\n"), Problems()
    parts = frontmatter.split(text, path, problems)
    if parts is None or not parts[0].content:
        return "", lines
    document, body = parts
    skipped = text[: text.rfind(body) if body else None].count("\n") + (not body)
    title = document.content.get("title")
    return title if isinstance(title, str) else "", [""] * skipped + lines[skipped:]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # A project with no documents never pays for it.

    # Only the blocks matter here, and reading the inside of each would take most of the time.
    return MarkdownIt("commonmark").enable("table").disable("inline")


def _blocks(lines: Sequence[str], file: str) -> Iterator[_Block]:
    tokens = _parser().parse("\n".join(lines))
    ends = [0, *accumulate(len(line) + 1 for line in lines)]
    done, table_head = 0, ""
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        if not token.map or token.map[0] < done:
            continue
        start, end = token.map[0], min(token.map[1], len(lines))
        is_long = ends[end] - ends[start] > _SECTION_CHARS
        if token.type == "table_open":
            table_head = "\n".join(lines[start : start + 2])
        if _is_opened(token, is_long):
            continue
        done = end
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        if token.type == "heading_open" and token.level == 0:
            heading = _HEADING_MARKUP.sub("", without_links(following.content))
            yield _Block(start, end, int(token.tag[1]), " ".join(heading.split()))
        elif token.type == "tr_open":
            yield _Block(start, end, table_head=table_head * (following.type == "td_open"))
        elif ends[end] - ends[start] > _SECTION_CHARS * (2 if token.type == "fence" else 1):
            yield from _lines_of(token, start, end)
        elif not (file.lower().endswith(".mdx") and _MDX_STATEMENT.match(lines[start])):
            yield _Block(start, end)


def _is_opened(token: "Token", is_long: bool) -> bool:
    """Whether its children count as blocks, and it does not."""
    if token.type in ("bullet_list_open", "ordered_list_open"):
        return True
    containers = ("list_item_open", "blockquote_open", "table_open")
    return token.type in ("thead_open", "tbody_open") or (is_long and token.type in containers)


def _lines_of(token: "Token", start: int, end: int) -> Iterator[_Block]:
    """A block that is too long for a section is cut anywhere. A long comment is left out."""
    if not token.content.lstrip().startswith("<!--"):
        yield from (_Block(line, line + 1) for line in range(start, end))


def _under_each_heading(
    blocks: Iterator[_Block], title: str
) -> Iterator[tuple[tuple[str, ...], int | None, list[_Block]]]:
    """The headings above a run of blocks, the line of the nearest, and those blocks."""
    above: dict[int, str] = {0: title}
    line, run = None, list[_Block]()
    for block in (*blocks, _Block(0, 0, heading_level=1)):
        if not block.heading_level:
            run.append(block)
            continue
        if run:
            yield tuple(dict.fromkeys(filter(None, above.values()))), line, run
        above = {level: text for level, text in above.items() if level < block.heading_level}
        above[block.heading_level], line, run = block.heading, block.start, []


def _parts(blocks: Sequence[_Block], lines: Sequence[str]) -> Iterator[Sequence[_Block]]:
    """Runs of blocks that each fit in a section, and are about as long as each other."""
    sizes = [sum(len(line) + 1 for line in lines[block.start : block.end]) for block in blocks]
    fair_share = sum(sizes) / (sum(sizes) // _SECTION_CHARS + 1)
    first = size = 0
    for index, added in enumerate(sizes):
        if size and (size + added > _SECTION_CHARS or size + added / 2 > fair_share):
            yield blocks[first:index]
            first, size = index, 0
        size += added
    yield blocks[first:]


def _unused_slug(headings: Sequence[str], used: Counter[str]) -> str:
    """A heading that has come before takes its parent's name too, and failing that a number."""
    slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
    slug = (slugs[-1] if slugs else "")[:_SLUG_CHARS] or "top"
    if used[slug] and len(slugs) > 1:
        slug = f"{slugs[-2][:_SLUG_CHARS]}--{slug}"
    used[slug] += 1
    return slug if used[slug] == 1 else f"{slug}-{used[slug]}"
