"""The files that a line of shell writes, as far as its words show."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from ways_runtime.text.commands import CommandLine, Run

_IN_PLACE = re.compile("-[a-zA-Z0-9]*i|--in-place")
_SCRIPT_OPTION = re.compile("-[a-zA-Z]*[ef]$|--expression$|--file$")
_REDIRECT = re.compile(r"[\d&]?[<>]")


def written_files(line: CommandLine) -> list[str]:
    """Relative to the folder that the line starts in, unless they are absolute."""
    folder, paths = "", []
    for run in line.runs:
        if run.words[0] == "cd" and len(run.words) == 2:
            folder = posixpath.join(folder, run.words[1])
        for path in (*run.redirected_to, *_written_arguments(run)):
            if path and not path.startswith(("$", "/dev/")):
                paths.append(posixpath.normpath(posixpath.join(folder, path)))
    return list(dict.fromkeys(paths))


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
