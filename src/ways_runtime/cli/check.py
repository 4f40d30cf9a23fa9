"""`ways check`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from ways_runtime import repository, values
from ways_runtime.cli import opening
from ways_runtime.cli.library_run import LibraryRun
from ways_runtime.cli.lint import problem_as_json
from ways_runtime.cli.output import json_option, print_json, print_table, say
from ways_runtime.evaluation import goldens
from ways_runtime.library.labels import WayNames, check_names
from ways_runtime.library.lint import lint_root
from ways_runtime.problems import Location, Problems
from ways_runtime.text.safe import one_line

_PROMPT_CHARS = 100


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@opening.rule_option
@json_option
def check(folder: Path | None, rule: str | None, as_json: bool) -> None:
    """Test ways as the hook would run them: lint, golden prompts and pins. Exit 1 if any fails.

    DIR defaults to data/ways, or else to the project's ways.
    """
    run = LibraryRun.of(folder, rule)
    library, golden, problems = lint_root(
        run.root,
        run.settings.refire_presets,
        run.bundle.manifest.text,
        elsewhere=[*run.workspace.library.by_id, *(way.id for way in run.bundle.tree.ways)],
    )
    in_play = run.library_with(library.trees[0])
    pins = [turn for turn in run.labelled_turns(in_play, problems) if turn.require or turn.forbid]
    if not (library.ways or library.trees[0].lessons or golden or pins or problems.errors):
        problems.error(Location(run.root.folder), "there are no ways here", "run `ways new ID`")
    check_names([*golden, *pins], WayNames(in_play.by_id), problems)
    floor = _floor(run, problems)
    run.announce()

    # The gate would refuse such a way, but elsewhere a mute is no fault of the way's.
    may_be_muted = [] if run.is_repository else library.ways
    muted = [way.id for way in may_be_muted if not run.settings.switched_on(way.id)]
    golden = [turn for turn in golden if not set(turn.expect).intersection(muted)]
    results = run.run(in_play, [*golden, *pins])
    scores = goldens.score_ways([way for way in library.ways if way.id not in muted], results)
    failures = goldens.failures(library.ways, results)
    broken_pins = [pin for result in results for pin in result.broken_pins]
    under = [score.way for score in scores if score.is_under(floor)]
    by_meaning = {way.id for way in library.ways if way.embeddable}
    untested = [score.way for score in scores if not score.goldens and score.way in by_meaning]
    not_quiet = goldens.not_quiet(results)
    passes = not (under or not_quiet or broken_pins or problems.errors)
    if as_json:
        print_json(
            {
                "passes": passes,
                "floor": floor,
                "ways": list(map(asdict, scores)),
                "failures": list(map(asdict, failures)),
                "under_floor": under,
                "not_quiet": not_quiet,
                "without_goldens": untested,
                "muted": muted,
                "broken_pins": broken_pins,
                "problems": list(map(problem_as_json, problems)),
            }
        )
    else:
        print_table(goldens.HEADER, (score.row() for score in scores))
        _print_failures(failures)
        for line in dict.fromkeys(map(str, (*problems, *broken_pins))):
            say(line)
        if muted:
            say(f"warning: muted, and so not tested: {', '.join(muted)}")
        if untested:
            say(f"warning: no golden prompt tests {', '.join(untested)}; add a NAME.golden.jsonl")
        for way in under:
            say(f"FAIL: {way} fires on under {floor:.0%} of its golden prompts")
        for at in not_quiet:
            say(f"FAIL: {at} should bring nothing")
        verdict = "passes" if passes else "fails"
        say(f"\nIt {verdict}: {len(scores)} way(s), {len(golden)} golden prompt(s).", bold=True)
    if not passes:
        raise SystemExit(1)


def _floor(run: LibraryRun, problems: Problems) -> float:
    gate = repository.section("gate").content if run.is_repository else {}
    with problems.catching(Location(repository.PARAMS), "`gate.way_floor`"):
        return values.fraction(gate.get("way_floor", goldens.USUAL_FLOOR))
    return goldens.USUAL_FLOOR


def _print_failures(failures: Sequence[goldens.Failure]) -> None:
    for failure in failures:
        say(f'\n{failure.at}: "{one_line(failure.prompt, _PROMPT_CHARS)}"')
        say(f"  {failure.way} {failure.reason}; {failure.remedy}")
    say()
