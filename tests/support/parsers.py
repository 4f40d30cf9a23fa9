"""Each parser of text that we wrote, with the pieces that mean something to it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ways_runtime.hosts.protocol import patch_edit
from ways_runtime.library import frontmatter
from ways_runtime.library.foreign import Purpose
from ways_runtime.library.globs import globs_pattern, split_list
from ways_runtime.problems import InvalidError, Problems
from ways_runtime.text.chunk import body_chunks, sections
from ways_runtime.text.commands import read_command_line
from ways_runtime.text.said import own_words
from ways_runtime.text.secrets import mask_secrets
from ways_runtime.text.touched import written_files

_LONG_CHARS = 200_000


class Parser(NamedTuple):
    parse: Callable
    pieces: list[str]
    sample: tuple[str, str]
    """A text, and something that must be in what is made of it."""
    openings: tuple[str, ...] = ("",)

    def long_runs(self, chars):
        for opening in self.openings:
            for piece in self.pieces:
                yield f"{opening}{piece * (chars // len(piece))}!"

    def parse_long_runs(self):
        for text in self.long_runs(_LONG_CHARS):
            self.parse(text)


def _frontmatter(text):
    return frontmatter.split(f"---\n{text}\n---\nBody", Path("x.md"), Problems())


def _globs(text):
    try:
        return globs_pattern(split_list(text)).source
    except InvalidError as refusal:
        return refusal


def _command(text):
    line = read_command_line(text)
    return written_files(line), line.gist(["ls"])


def _body(text):
    return body_chunks(text, 12, 8), sections(text, 250, 8)


PARSERS = {
    "frontmatter": Parser(
        _frontmatter,
        [" ", "a", "[", "{a: ", '"', "'", "\\", "#", "-", "\n  - a", "\na: b", "|", "*", ", "],
        ("pattern: a|b", "'pattern': 'a|b'"),
        ("pattern: ", "when: ", "globs: ", 'description: "'),
    ),
    "globs": Parser(
        _globs,
        ["*", "**/", "{", "}", "{a,b}", "[", "[!a-z]", ",", "\\", "!", "/"],
        ("*.tf", r"\.tf"),
    ),
    "commands": Parser(
        _command,
        ["a ", "$(", "`", '"', "'", "<<E ", "<<E\n", ">", "> a ", "|", "sudo ", "${", "((", "\\"],
        ("ls && tee out", "(['out'], 'tee out')"),
        ("", "sed -i ", 'bash -c "'),
    ),
    "patches": Parser(
        lambda text: patch_edit(text, "/p"),
        ["*** Add File: a\n", "*** Move to: ", "+a\n", " ", "*", "../", "\n"],
        ("*** Add File: a\n+text", "path='/p/a', written='text'"),
    ),
    "bodies": Parser(
        _body,
        ["<!-- ", "-->", "```", "`", "~~~\n", "# ", "\n", " ", "a. ", ">", "\n "],
        ("# Title\n\nA whole sentence.", "['A whole sentence.']"),
    ),
    "descriptions": Parser(
        Purpose.of,
        ["not for ", "(use ", "use ", ", ", " ", ". "],
        ("Charts. Not for maps.", "('maps',)"),
    ),
    "prompts": Parser(
        own_words,
        ["<system-reminder>", "</system-reminder>", "<", "<a>", " ", "\n"],
        ("<system-reminder>x</system-reminder>mine", "mine"),
    ),
    "secrets": Parser(
        mask_secrets,
        [
            "password",
            "PASS=a b ",
            "key: ",
            "login ",
            "Aa1!",
            "aB3",
            "echo a|",
            "token ",
            "token=",
            "://a:",
            "eyJ",
            "sk-",
            "curl ",
            "-",
            "mysql ",
            " ",
            "a",
        ],
        ("PASSWORD=walrus", "PASSWORD=[secret]"),
        ("", "-----BEGIN PRIVATE KEY"),
    ),
}
