"""`ways lint`."""

import os
from pathlib import Path

import click

from ways_runtime import repository
from ways_runtime.cli.output import json_option, print_json, say
from ways_runtime.library.labels import WayNames, check_names
from ways_runtime.library.lint import lint_root
from ways_runtime.library.way import Root
from ways_runtime.places import Places
from ways_runtime.problems import Location, Problem, Problems, WaysError
from ways_runtime.project import current_project
from ways_runtime.roots import named_root
from ways_runtime.workspace import Workspace, named_bundle, open_workspace


@click.command()
@click.argument(
    "folder",
    metavar="[DIR]",
    required=False,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@json_option
def lint(folder: Path | None, as_json: bool) -> None:
    """List every problem in a library. Exit 1 on errors, 0 on warnings alone.

    DIR defaults to data/ways, or else to the project's ways and your own.
    """
    places, project = Places.of(os.environ), current_project(os.environ)
    workspace = open_workspace(places, project, named_bundle(os.environ))
    # In a pipeline's repository, ways may use presets that only its parameters define.
    presets = workspace.settings.overlaid(repository.section("runtime"), Problems()).refire_presets
    problems, ways = Problems(), 0
    known = list(workspace.library.by_id)
    for root in _roots(folder, workspace):
        library, golden, found = lint_root(root, presets, workspace.scanner.sizes, known)
        check_names(golden, WayNames([*library.by_id, *known]), found)
        if not (library.with_core or library.trees[0].lessons or found):
            remedy = "a way is <name>/<name>.md, opening with frontmatter between `---` lines"
            found.warn("no ways", Location(root.folder), "there are no ways here", remedy)
        problems += found
        ways += len(library.ways)

    if as_json:
        print_json([problem_as_json(problem) for problem in problems])
    else:
        for group in (*problems.warnings_by_kind.values(), problems.errors):
            for problem in group:
                say(str(problem))
        errors = len(problems.errors)
        say(f"{ways} way(s) loaded, {errors} error(s), {len(problems) - errors} warning(s)")
    if problems.errors:
        raise SystemExit(1)


def _roots(folder: Path | None, workspace: Workspace) -> list[Root]:
    if folder or repository.WAYS.is_dir():
        return [named_root("lint", folder or repository.WAYS)]
    roots = [tree.root for tree in workspace.library.trees if tree.root.name != "core"]
    present = [root for root in roots if (root.folder / root.only_file).exists()]
    if present:
        return present
    looked = ", ".join(str(path) for path in (repository.WAYS, *(root.folder for root in roots)))
    raise WaysError(f"there are no ways in {looked}; name the folder to lint")


def problem_as_json(problem: Problem) -> dict[str, object]:
    return {
        "file": str(problem.at.file),
        "line": problem.at.line,
        "severity": "warning" if problem.warning else "error",
        "kind": problem.warning,
        "cause": problem.cause,
        "remedy": problem.remedy,
    }
