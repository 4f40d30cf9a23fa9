"""Finding the simple commands in a line of shell."""

import re

_TOKEN = re.compile(
    r"""
      <<-?[ ]*(?P<quote>['"]?)(?P<end>\w+)(?P=quote) .*? (?: \n\t*(?P=end)\b | \Z )
    | \\. | '[^']*' | "(?:[^"\\]|\\.)*+"
    | (?P<separator> && | [;|\n] )
    """,
    re.VERBOSE | re.DOTALL,
)


def simple_commands(line: str) -> list[str]:
    """The commands between `&&`, `;`, pipes and line ends, outside quotes and here-documents."""
    commands = []
    start = 0
    for token in _TOKEN.finditer(line):
        if token["separator"]:
            commands.append(line[start : token.start()])
            start = token.end()
    commands.append(line[start:])
    return [bare for command in commands if (bare := command.strip().lstrip("({ "))]
