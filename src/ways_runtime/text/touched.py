"""The files that a line of shell writes, and those that it prints."""

import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from ways_runtime.text.commands import CommandLine, Run

_IN_PLACE = re.compile("-[a-zA-Z0-9]*i|--in-place")
_SCRIPT_OPTION = re.compile("-[a-zA-Z]*[ef]$|--expression$|--file$")
_REDIRECT = re.compile(r"[\d&]?[<>]")
_PRINTERS = ("cat", "bat", "nl", "less", "head", "tail", "sed")
_SED_RANGE = re.compile(r"(\d{1,9}),(\d{1,9}|\$)p")
_HEAD_COUNT = re.compile(r"(?:^| )-(?:n ?)?(\d{1,9})\b")
_USUAL_HEAD_LINES = 10
_EVERY_LINE, _NO_LINE = (1, math.inf), (1, 0)


def written_files(line: CommandLine) -> list[str]:
    """Relative to the folder that the line starts in, unless they are absolute."""
    paths = []
    for folder, run in _with_folders(line):
        for path in (*run.redirected_to, *_written_arguments(run)):
            if path and not path.startswith(("$", "/dev/")):
                paths.append(posixpath.normpath(posixpath.join(folder, path)))
    return list(dict.fromkeys(paths))


def printed_files(line: CommandLine) -> Iterator[tuple[str, int, float]]:
    """Each with the first and last line that is surely printed. The last is 0 if none is."""
    for place, (folder, run) in enumerate(_with_folders(line)):
        for path in _files_of(run) if run.words[0] in _PRINTERS else ():
            lines = _lines_shown(line.runs[place:])
            yield posixpath.normpath(posixpath.join(folder, path)), *lines


def _lines_shown(runs: Sequence[Run]) -> tuple[int, float]:
    """Of the first run's file, those that come out at the end of its pipeline."""
    lines: tuple[int, float] = _EVERY_LINE
    for place, run in enumerate(runs):
        if lines != _EVERY_LINE or run.redirected_to or (place and _files_of(run)):
            break
        lines = _printed_lines(run)
        if run.output != "piped":
            return lines if run.output == "shown" else _NO_LINE
    return _NO_LINE


def _with_folders(line: CommandLine) -> Iterator[tuple[str, Run]]:
    folder = ""
    for run in line.runs:
        if run.words[0] == "cd" and len(run.words) == 2:
            folder = posixpath.join(folder, run.words[1])
        yield folder, run


def _files_of(printer: Run) -> list[str]:
    arguments = takewhile(lambda word: not _REDIRECT.match(word), printer.words[1:])
    operands = [word for word in arguments if not (word.startswith(("-", "$")) or word.isdigit())]
    return operands[1:] if printer.words[0] == "sed" else operands


def _printed_lines(run: Run) -> tuple[int, float]:
    program, arguments = run.words[0], " ".join(run.words[1:])
    if program == "head" and " -c" not in f" {arguments}":
        count = _HEAD_COUNT.search(arguments)
        return 1, int(count[1]) if count else _USUAL_HEAD_LINES
    if program == "sed" and (span := _SED_RANGE.search(arguments)):
        return int(span[1]), math.inf if span[2] == "$" else int(span[2])
    return _EVERY_LINE if program in ("cat", "bat", "nl", "less") else _NO_LINE


def _written_arguments(run: Run) -> Sequence[str]:
    program = run.words[0]
    arguments = list(takewhile(lambda word: not _REDIRECT.match(word), run.words[1:]))
    operands = [word for word in arguments if not word.startswith("-")]
    if program == "tee":
        return operands
    if program in ("cp", "mv") and len(operands) > 1:
        return operands[-1:]
    if program in ("sed", "perl") and any(map(_IN_PLACE.match, arguments)):
        return list(_edited_in_place(arguments))
    return ()


def _edited_in_place(arguments: Sequence[str]) -> Iterator[str]:
    """The script follows an option such as `-e`, or else is the first operand."""
    script_is_next = False
    has_script = any(map(_SCRIPT_OPTION.match, arguments))
    for word in filter(None, arguments):
        if script_is_next:
            script_is_next = False
        elif word.startswith("-"):
            script_is_next = bool(_SCRIPT_OPTION.match(word))
        elif has_script:
            yield word
        else:
            has_script = True
