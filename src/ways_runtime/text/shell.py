"""Finding the simple commands in a line of shell."""

import re

_HERE_DOCUMENT = re.compile(
    r"""
    (?P<opening> (?<!<)<<-?[ ]* (?P<quote>['"]?)(?P<end>[A-Za-z_]\w*)(?P=quote) [^\n]* )
    (?= \n ) .*? (?: \n\t*(?P=end)\b | \Z )
    """,
    re.VERBOSE | re.DOTALL,
)
_TOKEN = re.compile(
    r"""
      \\. | '[^']*' | "(?:[^"\\]|\\.)*+"
    | (?P<separator> && | [;|\n] | (?<!\S)\#[^\n]* )
    """,
    re.VERBOSE | re.DOTALL,
)
_BEFORE_THE_PROGRAM = re.compile(r"(?:[\s({!]|(?:if|then|elif|else|while|until|do)\s)*")


def simple_commands(script: str) -> list[str]:
    """The commands between `&&`, `;`, pipes and line ends, outside quotes and here-documents."""
    script = _HERE_DOCUMENT.sub(r"\g<opening>", script).replace("\\\n", "")
    commands = []
    start = 0
    for token in _TOKEN.finditer(script):
        if token["separator"]:
            commands.append(script[start : token.start()])
            start = token.end()
    commands.append(script[start:])
    bare = (_BEFORE_THE_PROGRAM.sub("", command, count=1).rstrip() for command in commands)
    return list(filter(None, bare))
