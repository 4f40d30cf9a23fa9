"""`ways diff`."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import click

from ways_runtime.cli import opening
from ways_runtime.cli.library_run import LibraryRun
from ways_runtime.cli.output import json_option, print_json, print_table, say
from ways_runtime.cli.revision import Revision
from ways_runtime.evaluation.changes import ChangedDecision, changed_decisions, changed_ways
from ways_runtime.library.labels import Turn, read_golden
from ways_runtime.library.tree import Tree, read_tree
from ways_runtime.problems import Problems
from ways_runtime.text.safe import one_line, plain, table

_HEADER = ("change", "prompt", "now fires", "no longer fires", "characters")
_PROMPT_CHARS = 80


@click.command()
@click.argument("revision", metavar="[REF]", default="HEAD")
@opening.ways_option
@opening.rule_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@json_option
def diff(revision: str, ways: Path | None, rule: str | None, markdown: bool, as_json: bool) -> None:
    """Show which decisions change between the guidance at git's REF and as it is on disk."""
    run = LibraryRun.of(ways, rule)
    with tempfile.TemporaryDirectory(prefix="ways-diff-") as scratch:
        past = Revision(revision, run, Path(scratch))
        old, new = past.ways(), read_tree(run.root)
        new.problems.raise_errors()
        turns = _turns(old, new, run)
        old_run = replace(run, settings=past.settings())
        old_library = old_run.library_with(old, past.documents(old_run.settings))
    run.announce()
    before, after = old_run.run(old_library, turns), run.run(run.library_with(new), turns)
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
