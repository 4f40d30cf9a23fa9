"""`ways teach`."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from ways_runtime.cli import opening
from ways_runtime.cli.guidance import complete_id
from ways_runtime.cli.output import confirm, number, print_table, say, yes_option
from ways_runtime.evaluation import teaching
from ways_runtime.evaluation.changes import changed_decisions
from ways_runtime.evaluation.results import run_turn
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.examples import same_words
from ways_runtime.library.labels import Turn, WayNames
from ways_runtime.library.way import Example, Way
from ways_runtime.matching.decision import Candidate
from ways_runtime.matching.query import Query
from ways_runtime.problems import WaysError
from ways_runtime.store import connections, events
from ways_runtime.text.safe import one_line
from ways_runtime.text.said import own_words
from ways_runtime.text.secrets import mask_secrets
from ways_runtime.workspace import Workspace, open_by_hand

# A prompt of so few words is an answer, and means nothing without the question.
_LONGEST_ANSWER_WORDS = 6
_PROMPT_CHARS = 80
_WAYS_IN_A_BRIEF = 15
_LANES_OF_A_PROMPT = ("prompt", "queued", "task", "second-look", "touched-file")


@click.command()
@click.argument("way_id", metavar="[WAY]", required=False, shell_complete=complete_id)
@click.argument("prompt", required=False)
@click.option("--not", "should_not", is_flag=True, help="The way should not fire on it.")
@click.option(
    "--last",
    is_flag=True,
    help="Take the last prompt from the log; with --not, the last that brought WAY.",
)
@click.option(
    "--project", "for_project", is_flag=True, help="Keep it in the project, for the whole team."
)
@click.option(
    "--brief",
    is_flag=True,
    help="Print a request for examples, to hand to an agent. With no WAY, for all that have none.",
)
@click.option("--response", default="", metavar="TEXT", help="What the agent said just before.")
@yes_option
@opening.ways_option
def teach(
    way_id: str | None,
    prompt: str | None,
    should_not: bool,
    last: bool,
    for_project: bool,
    brief: bool,
    response: str,
    yes: bool,
    ways: Path | None,
) -> None:
    """Add PROMPT to WAY's examples, and show what that changes."""
    if [prompt is not None, last, brief].count(True) != 1:
        raise click.UsageError("give one of PROMPT, --last and --brief")
    if way_id is None and not brief:
        raise click.UsageError("name the WAY to teach")
    before = opening.open_and_announce(ways, {})
    if way_id is None:
        _brief_for_all(before, for_project)
        return
    way = _teachable(way_id, before)
    if brief:
        say(teaching.brief([way], before, for_project=for_project))
        return
    if last:
        prompt, response = _last_prompt(before, way if should_not else None)
    prompt = mask_secrets(own_words(prompt or "").strip())
    if not prompt:
        raise WaysError("the prompt is empty; give the words that a person would type")
    example = Example(prompt, not should_not, mask_secrets(response.strip()))
    golden = teaching.golden_turns(before)
    _refuse_golden(example, golden)

    path = teaching.file_for(way, before, for_project=for_project)
    teaching.check_appendable(path, way, before)
    if example in way.examples:
        say(f"{way.id} already has that example.")
    else:
        if last:
            _ask_before_writing(example, path, yes)
        teaching.append_example(path, example)
        events.log_by_hand(before.places, before.project, "way_taught", way.id)
        say(f"Added it to {path}")
    after = open_by_hand(ways=ways, as_on_disk=True)
    rows = [_row("before", before, way, example), _row("after", after, way, example)]
    print_table(["", way.id, "p", "fired"], rows)
    _warn_if_unread(after)
    if should_not:
        _warn_of_regex(after, way, example)
    rivals = {way.id, *(other.id for other in teaching.neighbours(way, before, example.prompt))}
    nearby = [turn for turn in golden if not turn.expect or rivals.intersection(turn.expect)]
    _print_changes(nearby, before, after)


def _brief_for_all(workspace: Workspace, for_project: bool) -> None:
    untaught = teaching.without_examples(workspace)
    if not untaught:
        say("Every way and skill has examples already. Name one, or a section, to add more.")
        return
    say(teaching.brief(untaught[:_WAYS_IN_A_BRIEF], workspace, for_project=for_project))
    if len(untaught) > _WAYS_IN_A_BRIEF:
        left = len(untaught) - _WAYS_IN_A_BRIEF
        say(f"\nWhen these are done, run this command again for the other {left}.")


def _warn_of_regex(workspace: Workspace, way: Way, example: Example) -> None:
    candidate, _ = _decided(workspace, way, example)
    if candidate and candidate.fired and candidate.matched is not None:
        say(
            f'Its `pattern` still fires on "{one_line(candidate.matched, _PROMPT_CHARS)}", and '
            f"examples cannot overrule that. Narrow it in {way.source}, "
            f"or run `ways mute {way.id}`."
        )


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
    by_id = workspace.library.by_id
    way = by_id[WayNames(by_id).meant(way_id)]
    if not way.embeddable:
        raise WaysError(
            f"{way.source}: only a way that is matched by meaning can learn from examples; "
            "give it a `description` and a `vocabulary`"
        )
    return way


def _last_prompt(workspace: Workspace, that_brought: Way | None) -> tuple[str, str]:
    """With the response that it answers. After a misfire, the very last is often a complaint."""
    settings, remedy = workspace.settings, "give the prompt in quotes"
    if not settings.store_prompts:
        raise WaysError(f"{settings.sources['store_prompts']} turns `store_prompts` off; {remedy}")
    with connections.inspected(workspace.places.store) as database:
        logged = events.latest_prompt(database, workspace.project.identity)
        if logged and that_brought:
            logged = events.latest_offer(database, workspace.project.identity, that_brought.id)
            _check_it_was_a_prompt(logged, that_brought)
    if logged is None or "prompt" not in logged.data:
        raise WaysError(f"this project's last prompt is not stored; {remedy}")
    prompt = logged.data["prompt"]
    if len(prompt.split()) > _LONGEST_ANSWER_WORDS:
        return prompt, ""
    return prompt, logged.data.get("response", "")


def _check_it_was_a_prompt(offer: events.LoggedEvent | None, way: Way) -> None:
    if offer is None:
        raise WaysError(
            f"{way.id} has not fired in the last conversation; give the prompt in quotes"
        )
    if offer.data.get("lane") not in _LANES_OF_A_PROMPT:
        raise WaysError(
            f"{way.id} was last brought by `{offer.channel}` and not by a prompt, so an example "
            f"would not stop it; narrow its triggers in {way.source}, or run `ways mute {way.id}`"
        )


def _refuse_golden(example: Example, golden: Sequence[Turn]) -> None:
    for turn in golden:
        if same_words(turn.prompt) == same_words(example.prompt):
            cause = "that is a golden prompt, which is kept for testing"
            raise WaysError(f"{turn.at}: {cause}; teach the same thing in other words")


def _row(when: str, workspace: Workspace, way: Way, example: Example) -> list[str]:
    candidate, fired = _decided(workspace, way, example)
    if candidate is None:
        return [when, "not in play", "", ", ".join(fired) or "nothing"]
    return [when, candidate.outcome, number(candidate.probability), ", ".join(fired) or "nothing"]


def _decided(
    workspace: Workspace, way: Way, example: Example
) -> tuple[Candidate | None, list[str]]:
    """What becomes of this way on the example, and all that fires."""
    scopes = way.triggers.scopes or workspace.settings.default_scope
    situation = workspace.situation("agent" if "agent" in scopes else scopes[0])
    if isinstance(way, Section) or way.is_for_one_folder:
        situation = replace(situation, waived=frozenset([way.id]))
    decision = workspace.scanner.scan(Query("prompt", example.prompt, example.response), situation)
    return next((c for c in decision.candidates if c.way == way.id), None), decision.fired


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
        say(f"None of the {len(golden)} golden prompts of this way and its neighbours changed.")
