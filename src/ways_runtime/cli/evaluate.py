"""`ways evaluate`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ways_runtime.cli import opening
from ways_runtime.cli.output import json_option, number, print_json, print_table, say
from ways_runtime.embedding.encoder import MULTILINGUAL
from ways_runtime.evaluation import sections
from ways_runtime.evaluation.figures import FIGURES, Bootstrap
from ways_runtime.evaluation.results import Result, run_turn, summarise
from ways_runtime.library.documents.sections import ID_PREFIX
from ways_runtime.library.labels import SPLITS, WayNames, check_names, read_turns
from ways_runtime.matching.query import Query
from ways_runtime.problems import Problems, WaysError
from ways_runtime.workspace import NO_DOCUMENTS, Workspace, open_by_hand


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--split", type=click.Choice(SPLITS), help="Only the turns of this split.")
@opening.ways_option
@opening.rule_option
@opening.language_option
@json_option
def evaluate(
    file: Path,
    split: str | None,
    ways: Path | None,
    rule: str | None,
    language: str | None,
    as_json: bool,
) -> None:
    """Measure recall, precision, F1 and quiet on FILE's labelled turns. Exit 1 if a pin breaks."""
    overrides: dict[str, object] = {"fire_rule": rule, "language": language}
    as_written = read_turns(file, WayNames(()), Problems())
    names_sections = any(way.startswith(ID_PREFIX) for turn in as_written for way in turn.named)
    names_lines = any(turn.needs for turn in as_written)
    if not (names_sections or names_lines):
        # Labels that know nothing of the documents would count every section as wrong.
        overrides |= NO_DOCUMENTS
    workspace = opening.open_and_announce(ways, overrides)
    by_meaning = any(way.embeddable for way in workspace.library.ways)
    faults = workspace.bundle_faults()
    if by_meaning and faults:
        raise WaysError(f"no figures, since they would not be the rule's own: {faults[0]}")
    names, problems = WayNames(workspace.library.by_id), Problems()
    turns = [turn for turn in read_turns(file, names, problems) if split in (None, turn.split)]
    check_names(turns, names, problems)
    problems.raise_errors()
    if not turns and split:
        raise WaysError(f"{file} has no {split} turns; leave out --split to run them all")
    if not turns:
        raise WaysError(f'{file} has no turns to run; write rows of {{"prompt", "expect"}}')

    results = [run_turn(workspace.scanner, turn, workspace.project) for turn in turns]
    for fault in dict.fromkeys(fault for result in results for fault in result.decision.faults):
        say(str(fault), aside=True)
    of_sections = _section_figures(results, workspace) if names_lines else {}
    if not names_sections:
        results = [result.without_sections for result in results]
    in_own_language = _in_own_language(results, workspace, ways, overrides)
    summary = summarise(results, Bootstrap(), in_own_language)
    summary = {"fire_rule": workspace.scanner.rule_name, **summary, **of_sections}
    if as_json:
        print_json(summary)
    else:
        _print(summary)
    if summary["broken_pins"]:
        raise WaysError("\n".join(summary["broken_pins"]))


def _section_figures(results: Sequence[Result], workspace: Workspace) -> dict[str, Any]:
    """By the prompt alone, and once the agent has touched the turn's `files`."""
    scanner, situation = workspace.scanner, workspace.situation("agent")
    by_prompt, with_files = [], []
    for result in results:
        query = replace(Query.of_turn(result.turn), next="", files=result.turn.files)
        later = scanner.look_again(result.decision, query, situation)
        by_prompt.append(sections.count(result.turn, result.first_look.candidates, scanner.by_id))
        with_files.append(sections.count(result.turn, later.candidates, scanner.by_id))
    looks = {"by_prompt": by_prompt, "by_end_of_turn": with_files}
    return {"sections": {k: sections.section_figures(v, Bootstrap()) for k, v in looks.items()}}


def _in_own_language(
    results: Sequence[Result],
    workspace: Workspace,
    ways: Path | None,
    overrides: Mapping[str, object],
) -> Sequence[Result]:
    """What a turn's writer would get, having set `language`. The totals never include it."""
    foreign = [result.turn for result in results if result.turn.lang != "en"]
    if not foreign or workspace.settings.localized or not workspace.bundle:
        return results
    language = workspace.settings.language
    note = f"{len(foreign)} turn(s) are not in English. The totals are for `language: {language}`"
    if MULTILINGUAL not in workspace.bundle.lanes:
        say(f"{note}, and so do their languages' rows: there is no multilingual lane.", aside=True)
        return results
    say(f"{note}. Their languages' rows are in localized mode.", aside=True)
    overrides = {**overrides, "language": foreign[0].lang}
    localized = open_by_hand(ways=ways, overrides=overrides, as_on_disk=True)
    english = [result for result in results if result.turn.lang == "en"]
    return english + [run_turn(localized.scanner, turn, workspace.project) for turn in foreign]


def _print(summary: Mapping[str, Any]) -> None:
    say(f"The {summary['fire_rule']} rule, with 95% bootstrap intervals", bold=True)
    groups = {"all": summary}
    if summary["first_look"]["fires_per_turn"] != summary["fires_per_turn"]:
        groups["all, without `next`"] = summary["first_look"]
    for name in ("kind", "language", "channel"):
        groups |= {f"{name} {key}": group for key, group in summary[f"by_{name}"].items()}
    print_table(
        ["", "turns", *FIGURES, "fires a turn", "characters"],
        (
            (
                name,
                group["turns"],
                *(_with_interval(group[figure], group["intervals"][figure]) for figure in FIGURES),
                number(group["fires_per_turn"]),
                group.get("characters_per_turn"),
            )
            for name, group in groups.items()
        ),
    )
    if "sections" in summary:
        say("\nSections", bold=True)
        looks = summary["sections"]
        print_table(
            ["", *(look.replace("_", " ") for look in looks)],
            (
                [
                    name.replace("_", " "),
                    *(_with_interval(of[name], of["intervals"][name]) for of in looks.values()),
                ]
                for name in sections.FIGURES
            ),
        )
    lost = summary["lost_at"]
    if lost:
        say(f"\nExpected ways were lost as: {', '.join(f'{k} {n}' for k, n in lost.items())}")
    confusions = summary["confusions"]
    if confusions:
        say("\nMost often confused", bold=True)
        rows = ((row["expected"] or "(nothing)", row["fired"], row["turns"]) for row in confusions)
        print_table(["expected", "fired", "turns"], rows)


def _with_interval(value: float | None, interval: list[float] | None) -> str:
    if interval:
        return f"{number(value)} ({interval[0]:.2f}–{interval[1]:.2f})"
    return number(value)
