"""`ways match`."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from ways_runtime import values
from ways_runtime.cli import opening
from ways_runtime.cli.output import json_option, number, print_json, print_table, say
from ways_runtime.files import Row, read_rows
from ways_runtime.library.labels import SURFACES
from ways_runtime.matching.decision import Candidate, Decision
from ways_runtime.matching.query import Query, Situation
from ways_runtime.matching.rule import Rule
from ways_runtime.problems import Problems
from ways_runtime.text.safe import one_line
from ways_runtime.workspace import Workspace

_ALSO_RANS_SHOWN = 3
_CHUNK_CHARS = 40


@click.command()
@click.argument("text", required=False)
@click.option("--response", default="", metavar="TEXT", help="What the agent said just before.")
@click.option("--surface", type=click.Choice(SURFACES), default="prompt", help="What TEXT is.")
@click.option("--description", default="", metavar="TEXT", help="Of a `--surface bash` command.")
@click.option("--content", default="", metavar="TEXT", help="What a `--surface file` edit writes.")
@click.option(
    "--batch",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Decide each JSONL row's `prompt`, with its `response` and `next` if it has them.",
)
@click.option("--all", "show_all", is_flag=True, help="List every way, in play or not.")
@opening.ways_option
@opening.rule_option
@opening.language_option
@json_option
def match(
    text: str | None,
    response: str,
    surface: str,
    description: str,
    content: str,
    batch: Path | None,
    show_all: bool,
    ways: Path | None,
    rule: str | None,
    language: str | None,
    as_json: bool,
) -> None:
    """Explain which ways TEXT fires, and why the others fall short."""
    if (text is None) == (batch is None):
        raise click.UsageError("give either TEXT or --batch FILE")
    if batch:
        queries = _read_batch(batch, surface)
    else:
        queries = [Query(surface, text or "", response, description, content)]
    workspace = opening.open_and_announce(ways, {"fire_rule": rule, "language": language})
    for query in queries:
        folder = os.path.dirname(query.text) if query.surface == "file" else "."
        situation = workspace.situation(query.usual_scope, folder)
        first_look = workspace.scanner.scan(query.first_look, situation)
        decision = workspace.scanner.look_again(first_look, query, situation)
        for fault in decision.faults:
            say(str(fault), aside=True)
        if as_json:
            print_json(decision.as_json(), one_line=bool(batch))
            continue
        if batch:
            say(f"\n> {one_line(query.text, 200)}", bold=True)
        if query.only_looks(workspace.settings.read_only_commands):
            say("It is in `read_only_commands`, so only `commands` regexes and checks are tried.")
        _explain(decision, workspace, show_all)
        if show_all or not decision.candidates:
            _explain_absences(decision, workspace, situation)


def _read_batch(path: Path, surface: str) -> list[Query]:
    def query(row: Row) -> Query:
        prompt = row.required("prompt", values.text)
        with problems.catching(row.at, warning="unknown key"):
            row.refuse_typos(("prompt", "response", "next"))
        response, first_words = (row.optional(key, values.text, "") for key in ("response", "next"))
        return Query(surface, prompt, response, next=first_words)

    problems = Problems()
    queries = read_rows(path, query, problems)
    problems.raise_errors()
    for warning in problems:
        say(str(warning), aside=True)
    return queries


def _explain(decision: Decision, workspace: Workspace, show_all: bool) -> None:
    say(f"Fired: {', '.join(decision.fired) or 'nothing'} (tier: {decision.tier})", bold=True)
    if decision.pointed:
        say(f"Pointed at: {', '.join(decision.pointed)}", bold=True)
    also_rans = [c for c in decision.candidates if c.outcome in ("not-admitted", "below-threshold")]
    shown = 0 if decision.tier == "keyword-only" else _ALSO_RANS_SHOWN
    hidden = set() if show_all else {candidate.way for candidate in also_rans[shown:]}
    listed = [candidate for candidate in decision.candidates if candidate.way not in hidden]
    if listed:
        print_table(
            ["way", "outcome", "p", "peak", "share", "confirm", "why"],
            (
                (
                    c.way,
                    c.outcome,
                    *map(number, (c.probability, c.peak, c.share, c.confirm)),
                    "; ".join(_reasons(c, decision, workspace.scanner.rule)),
                )
                for c in listed
            ),
        )
    if hidden:
        say(f"{len(hidden)} more in play fell further short; --all lists them.")
    if decision.checks:
        say(f"Checks that match: {', '.join(decision.checks)}")
    explained = [c for c in listed if c.contributions][: None if show_all else 4]
    if explained:
        say("\nWhat each feature adds to the logit:", bold=True)
        parts = [c.contributions or {} for c in explained]
        rows = ((name, *(f"{part[name]:+.2f}" for part in parts)) for name in parts[0])
        print_table(["feature", *(c.way for c in explained)], rows)
    with_examples = [c for c in explained if c.example]
    if with_examples:
        say("\nThe closest examples:", bold=True)
        header = ["way", "examples add", "cosine", "fires", "example"]
        print_table(header, map(_example_row, with_examples))


def _example_row(candidate: Candidate) -> list[str]:
    assert candidate.example
    assert candidate.contributions
    return [
        candidate.way,
        f"{candidate.contributions['examples']:+.2f}",
        f"{candidate.example['cosine']:.2f}",
        "yes" if candidate.example["fires"] else "no",
        one_line(str(candidate.example["prompt"]), 2 * _CHUNK_CHARS),
    ]


def _explain_absences(decision: Decision, workspace: Workspace, situation: Situation) -> None:
    in_play = {candidate.way for candidate in decision.candidates}
    absent: dict[str, list[str]] = {}
    for way in workspace.library.ways:
        if not workspace.settings.switched_on(way.id):
            absent.setdefault("Switched off", []).append(way.id)
        elif (
            way.root.layer in workspace.nested_layers - situation.entered and way.is_for_one_folder
        ):
            absent.setdefault(f"Only for work in {way.root.layer}", []).append(way.id)
        elif not situation.meets(way.triggers, way):
            absent.setdefault("Their `when` does not hold", []).append(way.id)
        elif way.id not in in_play:
            absent.setdefault(f"Not of scope `{situation.scope}`", []).append(way.id)
    for reason, ways in absent.items():
        say(f"{reason}: {', '.join(ways)}")


def _reasons(way: Candidate, decision: Decision, rule: Rule) -> Iterator[str]:
    if way.lines:
        yield f"lines {way.lines[0]}-{way.lines[1]}; it arrives whole at p ≥ {way.threshold:.2f}"
        return
    if way.outcome == "displaced":
        yield "the team's own guidance covers its subject"
        return
    matched = one_line(way.matched or "", _CHUNK_CHARS)
    if way.fired and way.score is None:
        yield f'{way.channel} hit "{matched}"'
        return
    if way.outcome == "keyword-gated":
        yield f'hit "{matched}", but {rule.reason(way)}'
    elif way.score is None:
        yield "no regex hit"
    else:
        yield rule.reason(way)
    if way.boosted_by:
        yield f"boosted by {way.boosted_by[0]}"
    if way.fired and way.peak is None:
        yield str(way.channel)
    if (
        way.won_chunk
        and way.won_chunk != decision.surface
        and (way.fired or way.confirm is not None)
    ):
        yield f'on "{one_line(way.won_chunk, _CHUNK_CHARS)}"'
