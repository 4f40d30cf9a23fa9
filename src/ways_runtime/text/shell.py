"""Splitting a shell script into its simple commands, in one pass.

tree-sitter's Bash grammar would do this, but takes up to three seconds on a long line full of `<<`.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

QUOTED = "\0"
SHELLS = ("sh", "bash", "zsh", "dash")
# Past this many, a script is a program that is being written, and the rest goes unread.
_MOST_COMMANDS = 256
_MOST_REDIRECTS = 8
_SEARCHERS = ("grep", "egrep", "fgrep", "rg", "ag", "ack", "pgrep", "which")
_SEARCH_OPTION_WITH_A_VALUE = re.compile(r"-[ABCmgtT]|--(?:glob|type|include|exclude(?:-dir)?)")
_SEARCH_OPTION = re.compile(r"(?:-i?(?:name|path)|-[SG]|--grep|--author)(?P<value>=.+)?")
_MOST_SEARCH_WORDS = 16

_TOKEN = re.compile(
    r"""
      (?P<space> [ \t]+ )
    | (?P<comment> (?<![^\s;&|(]) \#[^\n]* )
    | (?P<escaped_quote> \$'(?:[^'\\]|\\.)*+'? )
    | (?P<plain> \$?\(\([^()]*+\)\) | \$\{[^{}]*+\} | \\. | [^\s'"`$()<>;&|\\]+ )
    | (?P<single_quoted> '[^']*+'? )
    | (?P<double_quote> " )
    | (?P<substitution> [$<>]\( | ` )
    | (?P<here_document> <<-?[ \t]*['"\\]? (?P<last_line> [A-Za-z_][\w-]* ) ['"]? )
    | (?P<harmless_redirect> <+ | >&[\d-] | &?>>?[ \t]*/dev/(?:null|stderr|stdout) )
    | (?P<write> &?>[>|&]? )
    | (?P<separator> [;&|\n()] )
    | (?P<other> . )
    """,
    re.VERBOSE | re.DOTALL,
)
_REDIRECT = re.compile(r"(?:\d*|&)(?:<+-?|>[>|]?)&?+(?!\()")
_QUOTING = re.compile(r"""\$?'([^']*+)'|\$?"((?:[^"\\]|\\.)*+)"|\\(.)""", re.DOTALL)
_INSIDE_DOUBLE_QUOTES = re.compile(r"""(?:[^"\\$`]|\\.|\$(?!\())*+""", re.DOTALL)


Output = Literal["shown", "piped", "captured"]


class Code(NamedTuple):
    """A piece of shell, and a copy in which each character of quoted text is `QUOTED`."""

    text: str
    masked: str

    def part(self, start: int, end: int | None = None) -> "Code":
        return Code(self.text[start:end], self.masked[start:end])


class Word(NamedTuple):
    start: int
    """In its command's code."""
    text: str
    """Without its quotes."""
    is_quoted: bool


class SimpleCommand(NamedTuple):
    code: Code
    words: list[Word]
    """A redirection is left out if a word follows it."""
    redirected_to: list[str]
    output: Output


class Script(NamedTuple):
    code: Code
    commands: list[SimpleCommand]
    is_fully_read: bool
    """False if there were too many commands to list."""


@dataclass
class _Open:
    """A command that is still being read. Each `$(` opens another inside it."""

    closed_by: str = ""
    spans: list[list[int]] = field(default_factory=list)
    redirect_ends: list[int] = field(default_factory=list)
    in_double_quotes: bool = False
    is_piped: bool = False

    def extend(self, start: int, end: int) -> None:
        if self.spans and self.spans[-1][1] == start:
            self.spans[-1][1] = end
        else:
            self.spans.append([start, end])


def parse_script(text: str) -> Script:
    """Never fails: a quote or a here-document that is left open runs to the end."""
    return _Parser(text.replace("\\\n", "")).parse()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._masked = list(text)
        self._at = 0
        self._open = [_Open()]
        self._finished: list[_Open] = []
        self._awaited_last_lines: list[str] = []

    def parse(self) -> Script:
        while self._at < len(self._text) and len(self._finished) <= _MOST_COMMANDS:
            if self._open[-1].in_double_quotes:
                self._read_double_quoted()
            else:
                self._read_token()
        finished = [command for command in (*self._finished, *self._open) if command.spans]
        for command in finished:
            self._mask_what_is_searched_for(command)
        code = Code(self._text, "".join(self._masked))
        commands = [_simple_command(command, code) for command in finished[:_MOST_COMMANDS]]
        return Script(code, commands, len(finished) <= _MOST_COMMANDS)

    def _read_token(self) -> None:
        token = _TOKEN.match(self._text, self._at)
        assert token
        kind, command = token.lastgroup, self._open[-1]
        self._at = token.end()
        if token[0] == command.closed_by:
            self._finish()
            self._open.pop()
            self._open[-1].spans[-1][1] = self._at
        elif kind == "separator":
            if command.spans:
                command.is_piped = token[0] == "|" and not self._text.startswith("|", self._at)
            self._finish()
            if token[0] == "\n":
                self._skip_here_documents()
        elif kind == "comment":
            self._mask(token.start(), token.end())
        elif kind != "space":
            command.extend(*token.span())
            self._note(token, command)

    def _note(self, token: re.Match[str], command: _Open) -> None:
        match token.lastgroup:
            case "single_quoted":
                self._mask(token.start() + 1, token.end())
            case "escaped_quote":
                self._mask(token.start() + 2, token.end())
            case "double_quote":
                command.in_double_quotes = True
            case "substitution":
                self._open.append(_Open(closed_by="`" if token[0] == "`" else ")"))
            case "here_document" if not self._reads_commands(command):
                self._awaited_last_lines.append(token["last_line"])
            case "write":
                command.redirect_ends.append(token.end())

    def _reads_commands(self, command: _Open) -> bool:
        """A here-document that is fed to a shell is run, so it is read like any other lines."""
        words = [self._text[start:end] for start, end in command.spans[-4:-1]]
        while words and words[-1].startswith("-"):
            words.pop()
        return words[-2:-1] == ["ssh"] or (bool(words) and words[-1].rpartition("/")[2] in SHELLS)

    def _read_double_quoted(self) -> None:
        """Up to the closing quote, or to a `$(`, whose inside is a command like any other."""
        command = self._open[-1]
        inside = _INSIDE_DOUBLE_QUOTES.match(self._text, self._at)
        assert inside
        self._mask(*inside.span())
        self._at = inside.end()
        command.extend(*inside.span())
        if self._text.startswith(("$(", "`"), self._at):
            self._read_token()
        else:
            command.in_double_quotes = False
            command.extend(self._at, self._at + 1)
            self._at += 1

    def _skip_here_documents(self) -> None:
        for last_line in self._awaited_last_lines:
            start = self._at
            while self._at < len(self._text):
                line_end = self._text.find("\n", self._at) + 1 or len(self._text)
                line = self._text[self._at : line_end]
                self._at = line_end
                if line.strip() == last_line:
                    break
            self._mask(start, self._at)
        self._awaited_last_lines.clear()

    def _finish(self) -> None:
        command = self._open[-1]
        if command.spans:
            self._finished.append(command)
            self._open[-1] = _Open(command.closed_by)

    def _mask_what_is_searched_for(self, command: _Open) -> None:
        """It is only text, whether or not it is in quotes."""
        spans = command.spans[:_MOST_SEARCH_WORDS]
        words = [self._text[start:end] for start, end in spans]
        at = int(words[0] in ("git", "xargs", "sudo"))
        if at < len(words) and words[at].rpartition("/")[2] in _SEARCHERS:
            at += 1
            while at < len(words) and words[at].startswith("-"):
                at += 2 if _SEARCH_OPTION_WITH_A_VALUE.fullmatch(words[at]) else 1
            sought = [at]
        elif words[:2] == ["gh", "search"]:
            sought = list(range(3, len(words)))
        elif words[0] == "find" or words[:2] == ["git", "log"]:
            options = ((place, _SEARCH_OPTION.fullmatch(word)) for place, word in enumerate(words))
            sought = [place + (not option["value"]) for place, option in options if option]
        else:
            return
        for place in sought:
            if place < len(words) and not re.search("[`(<>]", words[place]):
                self._mask(*spans[place])

    def _mask(self, start: int, end: int) -> None:
        self._masked[start:end] = QUOTED * (end - start)


def _simple_command(command: _Open, script: Code) -> SimpleCommand:
    first, last = command.spans[0][0], command.spans[-1][1]
    words = [
        Word(start - first, _unquoted(script.text[start:end]), QUOTED in script.masked[start:end])
        for start, end in _without_inner_redirects(command.spans, script.text)
    ]
    targets = [
        _word_after(offset, command, script) for offset in command.redirect_ends[:_MOST_REDIRECTS]
    ]
    output: Output = "piped" if command.is_piped else "captured" if command.closed_by else "shown"
    return SimpleCommand(script.part(first, last), words, targets, output)


def _without_inner_redirects(spans: list[list[int]], text: str) -> list[list[int]]:
    kept, redirects, awaits_target = [], [], False
    for span in spans:
        operator = _REDIRECT.match(text, *span)
        if operator or awaits_target:
            redirects.append(span)
        else:
            kept.append(span)
            redirects.clear()
        awaits_target = bool(operator and operator.end() == span[1])
    return kept + redirects


def _word_after(offset: int, command: _Open, script: Code) -> str:
    for start, end in command.spans:
        if end > offset:
            return _unquoted(re.split("[<>]", script.text[max(start, offset) : end])[0])
    return ""


def _unquoted(word: str) -> str:
    return _QUOTING.sub(lambda found: found[1] or found[2] or found[3] or "", word)
