"""What has changed in the reports since a commit, for the summary of a pull request."""

import csv
import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from ways_pipeline import paths
from ways_pipeline.json_files import read_json
from ways_pipeline.params import read_params
from ways_pipeline.report.markup import number, verdict_blocks
from ways_runtime.embedding.encoder import Floats
from ways_runtime.evaluation.figures import FIGURES, figures, paired_intervals
from ways_runtime.evaluation.results import tally
from ways_runtime.library.labels import Turn
from ways_runtime.problems import WaysError
from ways_runtime.text.safe import one_line, plain, table

Row = dict[str, str]

_MOST_FLIPS = 40
_TEXT_CHARS = 90


def changes_since(revision: str) -> Iterator[str]:
    """Blocks of Markdown. The reports on disk are compared with those that the commit holds."""
    if not paths.VERDICTS.exists():
        raise WaysError(f"there is no {paths.VERDICTS}; run `dvc repro` first")
    found = _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not found:
        raise WaysError(f"git cannot find `{revision}`; name a commit or a branch")
    commit, report = found.strip(), read_json(paths.VERDICTS)
    yield f"## What has changed since {plain(revision)}"
    yield from verdict_blocks(report["verdicts"])
    yield from _edits(commit)
    before = {_key(row): row for row in _rows(_at(commit, paths.DECISIONS_LISTED))}
    now = _rows(paths.DECISIONS_LISTED.read_text(encoding="utf-8"))
    pairs = [(before[_key(row)], row) for row in now if _key(row) in before]
    if not pairs:
        yield "That commit's reports share no labelled turn with these."
        return
    rules = (json.loads(_at(commit, paths.VERDICTS) or "{}"), report)
    old_rule, rule = (each.get("default_rule", report["default_rule"]) for each in rules)
    turns = [_turn(row) for _, row in pairs]
    was = [old.get(old_rule, "").split() for old, _ in pairs]
    fired = [row[rule].split() for _, row in pairs]
    yield from _figures(turns, tally(turns, was), tally(turns, fired))
    yield from _flips(turns, was, fired)


def _edits(commit: str) -> Iterator[str]:
    old, new = (
        {row["way"]: row for row in _rows(text)}
        for text in (_at(commit, paths.WAYS_LISTED), paths.WAYS_LISTED.read_text(encoding="utf-8"))
    )
    was, now = ({way: row.pop("goldens", "") for way, row in rows.items()} for rows in (old, new))
    edits = {
        "added": new.keys() - old.keys(),
        "removed": old.keys() - new.keys(),
        "changed": {way for way in old.keys() & new.keys() if old[way].items() - new[way].items()},
    }
    lines = [f"Ways {what}: {', '.join(sorted(ways))}" for what, ways in edits.items() if ways]
    lines += [
        f"Golden prompts that fire {way}: {was[way]} → {fired}"
        for way, fired in now.items()
        if was.get(way) not in (None, "", fired)
    ]
    for path, what in ((paths.PARAMS, "Parameter"), (paths.METRICS, "Figure")):
        before, after = (
            dict(_flattened(yaml.safe_load(text) or {}, ""))
            for text in (_at(commit, path), path.read_text(encoding="utf-8"))
        )
        lines += [
            f"{what} {key}: {before.get(key)} → {value}"
            for key, value in after.items()
            if before and value != before.get(key)
            # The default rule's figures have a table of their own.
            if path == paths.PARAMS or key.startswith("sections.") or key.endswith(".auc")
        ]
    yield "\n".join(f"- {plain(line)}" for line in lines) or "No way or parameter has changed."


def _figures(turns: Sequence[Turn], before: Floats, after: Floats) -> Iterator[str]:
    tested = [turn.split == "test" and turn.lang == "en" for turn in turns]
    if not any(tested):
        return
    before, after = before[tested], after[tested]
    old, new = figures(before), figures(after)
    intervals = paired_intervals(before, after, read_params().bootstrap)
    rows = []
    for name in FIGURES:
        was, now, interval = old[name], new[name], intervals[name]
        if was is not None and now is not None and interval:
            change = f"{now - was:+.3f} ({interval[0]:+.3f} to {interval[1]:+.3f})"
            rows.append((name, number(was), number(now), change))
    yield f"The default rule, on the {sum(tested)} English test turns that both reports have:"
    yield table(["Figure", "Before", "Now", "Change, with a paired interval"], rows)


def _flips(
    turns: Sequence[Turn], was: Sequence[Sequence[str]], fired: Sequence[Sequence[str]]
) -> Iterator[str]:
    flips = []
    for turn, old, new in zip(turns, was, fired, strict=True):
        gained, lost = sorted({*new} - {*old}), sorted({*old} - {*new})
        if gained or lost:
            gain = _worth(turn, gained) - _worth(turn, lost)
            verdict = "worse" if gain < 0 else "better" if gain else "neither"
            text = one_line(turn.command or turn.prompt, _TEXT_CHARS)
            flips.append((verdict, text, ", ".join(gained), ", ".join(lost)))
    better, worse = (sum(flip[0] == word for flip in flips) for word in ("better", "worse"))
    yield f"{len(flips)} of {len(turns)} decisions flipped: {better} better, and {worse} worse."
    if flips:
        flips.sort(key=lambda flip: ("worse", "better", "neither").index(flip[0]))
        yield table(["Change", "Turn", "Now fires", "No longer fires"], flips[:_MOST_FLIPS])
    if len(flips) > _MOST_FLIPS:
        yield f"The diff of {paths.DECISIONS_LISTED} has the other {len(flips) - _MOST_FLIPS}."


def _worth(turn: Turn, ways: Sequence[str]) -> int:
    return sum(1 if way in turn.expect else -(way not in turn.allow) for way in ways)


def _turn(row: Row) -> Turn:
    expect, allow = (tuple(row[key].split()) for key in ("expect", "allow"))
    return Turn(
        row["prompt"], expect, allow, command=row["command"], lang=row["lang"], split=row["split"]
    )


def _key(row: Row) -> tuple[str, ...]:
    return row["prompt"], row["command"], row["response"]


def _rows(text: str) -> list[Row]:
    return list(csv.DictReader(text.split("\n"), delimiter="\t"))


def _flattened(content: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(content, dict):
        for name, inner in content.items():
            yield from _flattened(inner, f"{key}.{name}".lstrip("."))
    elif key:
        yield key, content


def _at(commit: str, path: Path) -> str:
    """Empty if the commit has no such file."""
    return _git("show", f"{commit}:./{path}")


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8").stdout
