"""The package's version, for the build backend: the series, and then the number of commits.

So each commit is newer than the one before it, and no tag is needed.
"""

import subprocess
from pathlib import Path

# Raise it, and open a section of CHANGELOG.md, for each release that has something to tell users.
SERIES = "0.2"


def version() -> str:
    repository = Path(__file__).parents[1]

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=repository, text=True).strip()

    if not (repository / ".git").exists():
        return f"{SERIES}.0"
    if git("rev-parse", "--is-shallow-repository") == "true":
        # It cannot count its commits, so the date orders it among other shallow clones.
        return f"{SERIES}.0.post{git('log', '-1', '--no-show-signature', '--format=%ct')}"
    return f"{SERIES}.{git('rev-list', '--count', 'HEAD')}"
