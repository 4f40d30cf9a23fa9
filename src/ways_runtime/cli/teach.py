"""`ways teach`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from ways_runtime import values
from ways_runtime.cli import opening
from ways_runtime.cli.output import confirm, number, print_table, say, yes_option
from ways_runtime.evaluation import teaching
from ways_runtime.evaluation.changes import changed_decisions
from ways_runtime.evaluation.results import run_turn
from ways_runtime.library.examples import same_words
from ways_runtime.library.labels import Turn, WayNames
from ways_runtime.library.way import Example, Way
from ways_runtime.matching.query import Query, Situation
from ways_runtime.problems import WaysError
from ways_runtime.store import connections, events
from ways_runtime.text.safe import one_line
from ways_runtime.text.said import own_words
from ways_runtime.text.secrets import mask_secrets
from ways_runtime.workspace import Workspace, open_by_hand

# A prompt of so few words is an answer, and means nothing without the question.
_LONGEST_ANSWER_WORDS = 6
_PROMPT_CHARS = 80


@click.command()
@click.argument("way_id", metavar="WAY")
@click.argument("prompt", required=False)
@click.option("--not", "should_not", is_flag=True, help="The way should not fire on it.")
@click.option("--last", is_flag=True, help="Take this project's last prompt from the event log.")
@click.option("--brief", is_flag=True, help="Print a request for examples, to hand to an agent.")
@click.option("--response", default="", metavar="TEXT", help="What the agent said just before.")
@yes_option
@opening.ways_option
def teach(
    way_id: str,
    prompt: str | None,
    should_not: bool,
    last: bool,
    brief: bool,
    response: str,
    yes: bool,
    ways: Path | None,
) -> None:
    """Add PROMPT to WAY's examples, and show what that changes."""
    if [prompt is not None, last, brief].count(True) != 1:
        raise click.UsageError("give one of PROMPT, --last and --brief")
    before = opening.open_and_announce(ways, {})
    way = _teachable(way_id, before)
    if brief:
        say(teaching.brief(way, before))
        return
    if last:
        prompt, response = _last_prompt(before)
    prompt = mask_secrets(values.filled(own_words(prompt or "")))
    example = Example(prompt, not should_not, mask_secrets(response.strip()))
    golden = teaching.golden_turns(before)
    _refuse_golden(example, golden)

    path = teaching.file_for(way, before)
    teaching.check_appendable(path, way, before)
    if example in way.examples:
        say(f"{way.id} already has that example.")
    else:
        if last:
            _ask_before_writing(example, path, yes)
        teaching.append_example(path, example)
        say(f"Added it to {path}")
    after = open_by_hand(ways=ways, as_on_disk=True)
    rows = [_row("before", before, way, example), _row("after", after, way, example)]
    print_table(["", way.id, "p", "fired"], rows)
    _warn_if_unread(after)
    _print_changes(golden, before, after)


def _ask_before_writing(example: Example, path: Path, yes: bool) -> None:
    """The text comes from the private log, and the file may well be shared."""
    say(f"This is to be written to {path}:", bold=True)
    say(f"prompt: {example.prompt}")
    if example.response:
        say(f"response: {example.response}")
    if yes:
        return
    if not sys.stdin.isatty():
        raise WaysError("nothing was written, since there is no terminal to ask on; pass --yes")
    confirm("Write it?")


def _warn_if_unread(workspace: Workspace) -> None:
    if not (workspace.bundle and workspace.bundle.rules):
        say("This bundle has no rule that reads examples; rebuild it with `dvc repro`.")
    elif not workspace.scanner.rule.reads_examples:
        remedy = f"set `fire_rule: fitted` in {workspace.places.config_file}"
        say(f"The {workspace.scanner.rule_name} rule ignores examples; {remedy}")


def _teachable(way_id: str, workspace: Workspace) -> Way:
    by_id = {way.id: way for way in workspace.library.ways}
    way = by_id[WayNames(by_id).known(way_id)]
    if not way.embeddable:
        raise WaysError(
            f"{way.source}: only a way that is matched by meaning can learn from examples; "
            "give it a `description` and a `vocabulary`"
        )
    return way


def _last_prompt(workspace: Workspace) -> tuple[str, str]:
    settings, remedy = workspace.settings, "give the prompt in quotes"
    if not settings.store_prompts:
        raise WaysError(f"{settings.sources['store_prompts']} turns `store_prompts` off; {remedy}")
    with connections.inspected(workspace.places.store) as database:
        logged = events.latest_prompt(database, workspace.project.identity)
    if logged is None or "prompt" not in logged.data:
        raise WaysError(f"this project's last prompt is not stored; {remedy}")
    prompt = logged.data["prompt"]
    if len(prompt.split()) > _LONGEST_ANSWER_WORDS:
        return prompt, ""
    return prompt, logged.data.get("response", "")


def _refuse_golden(example: Example, golden: Sequence[Turn]) -> None:
    for turn in golden:
        if same_words(turn.prompt) == same_words(example.prompt):
            cause = "that is a golden prompt, which is kept for testing"
            raise WaysError(f"{turn.at}: {cause}; teach the same thing in other words")


def _row(when: str, workspace: Workspace, way: Way, example: Example) -> list[str]:
    scopes = way.triggers.scopes or workspace.settings.default_scope
    situation = Situation("agent" if "agent" in scopes else scopes[0], workspace.project)
    decision = workspace.scanner.scan(Query("prompt", example.prompt, example.response), situation)
    fired = ", ".join(decision.fired) or "nothing"
    for candidate in decision.candidates:
        if candidate.way == way.id:
            return [when, candidate.outcome, number(candidate.probability), fired]
    return [when, "not in play", "", fired]


def _print_changes(golden: Sequence[Turn], before: Workspace, after: Workspace) -> None:
    old, new = (
        [run_turn(workspace.scanner, turn, workspace.project) for turn in golden]
        for workspace in (before, after)
    )
    rows = [
        (
            change.verdict,
            one_line(change.prompt, _PROMPT_CHARS),
            ", ".join(change.gained),
            ", ".join(change.lost),
        )
        for change in changed_decisions(old, new)
    ]
    if rows:
        say("\nGolden prompts that changed", bold=True)
        print_table(["change", "prompt", "now fires", "no longer fires"], rows)
    elif golden:
        say(f"None of the {len(golden)} golden prompts changed.")
