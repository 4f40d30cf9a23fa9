"""`ways diff`."""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import click

from ways_runtime.cli import opening
from ways_runtime.cli.library_run import LibraryRun
from ways_runtime.cli.output import json_option, print_json, print_table, say
from ways_runtime.evaluation.changes import ChangedDecision, changed_decisions, changed_ways
from ways_runtime.install.sources import untar
from ways_runtime.library.labels import Turn, read_golden
from ways_runtime.library.tree import Tree, read_tree
from ways_runtime.problems import Problems, WaysError
from ways_runtime.text.safe import one_line, plain, table

_HEADER = ("change", "prompt", "now fires", "no longer fires", "characters")
_PROMPT_CHARS = 80
_LINK_MODE = "120000"


@click.command()
@click.argument("revision", metavar="[REF]", default="HEAD")
@opening.ways_option
@opening.rule_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@json_option
def diff(revision: str, ways: Path | None, rule: str | None, markdown: bool, as_json: bool) -> None:
    """Show which decisions change between the library at git's REF and as it is on disk."""
    run = LibraryRun.of(ways, rule)
    with tempfile.TemporaryDirectory(prefix="ways-diff-") as scratch:
        copy = _checked_out(run.root.folder, revision, Path(scratch))
        # The copy lies outside the project, and its links lead to files as they are today.
        old = read_tree(
            replace(run.root, folder=copy, confined_to=run.root.confined_to and Path("/"))
        )
        new = read_tree(run.root)
        new.problems.raise_errors()
        turns = _turns(old, new, run)
    before, after = (run.run(run.library_with(tree), turns) for tree in (old, new))
    changes, edits = changed_decisions(before, after), changed_ways(old.ways, new.ways)
    was, now = (sum(result.characters for result in results) for results in (before, after))
    if as_json:
        decisions, characters = list(map(asdict, changes)), {"before": was, "after": now}
        print_json({**edits, "turns": len(turns), "decisions": decisions, "characters": characters})
        return
    lines = [f"Ways {what}: {', '.join(ids)}" for what, ids in edits.items() if ids]
    lines.append(f"{len(changes)} of {len(turns)} decisions change since {revision}.")
    lines.append(f"Injected over all of them: {now:,} characters ({now - was:+,}).")
    if markdown:
        blocks = [*map(plain, lines), *([table(_HEADER, _rows(changes))] if changes else [])]
        click.echo("\n\n".join(["### What this change does to the ways", *blocks]))
        return
    for line in lines:
        say(line)
    if changes:
        print_table(_HEADER, _rows(changes))


def _checked_out(folder: Path, revision: str, scratch: Path) -> Path:
    """Empty if the library did not exist then."""

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)

    commit = git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if commit.returncode:
        cause = commit.stderr.strip().partition("\n")[0]
        raise WaysError(f"git cannot find `{revision}` from {folder} ({cause}); name a commit")
    if git("ls-tree", commit.stdout.strip(), ".").stdout:
        archived = git("archive", "--output", str(scratch / "ways.tar"), commit.stdout.strip(), ".")
        if archived.returncode:
            raise WaysError(f"git cannot read {folder} at {revision}: {archived.stderr.strip()}")
        untar(scratch / "ways.tar", scratch / "ways")
        # What a link leads to may lie outside git, so both versions see it as it is today.
        for entry in git("ls-tree", "-rz", commit.stdout.strip(), ".").stdout.split("\0"):
            if entry.startswith(_LINK_MODE):
                link = entry.partition("\t")[2]
                (scratch / "ways" / link).parent.mkdir(parents=True, exist_ok=True)
                (scratch / "ways" / link).symlink_to((folder / link).absolute())
    return scratch / "ways"


def _turns(old: Tree, new: Tree, run: LibraryRun) -> list[Turn]:
    """The golden prompts of both versions, and the labelled turns that nothing was fitted on."""
    problems = Problems()
    labelled = run.labelled_turns(run.library_with(new), problems)
    turns = [
        *read_golden(old, Problems()),
        *read_golden(new, problems),
        *(turn for turn in labelled if turn.split != "train" or turn.require or turn.forbid),
    ]
    problems.raise_errors()
    return list({(turn.prompt, turn.command, turn.response): turn for turn in turns}.values())


def _rows(changes: Sequence[ChangedDecision]) -> list[list[str]]:
    return [
        [
            change.verdict,
            one_line(change.prompt, _PROMPT_CHARS),
            ", ".join(change.gained),
            ", ".join(change.lost),
            f"{change.characters:+,}",
        ]
        for change in changes
    ]
