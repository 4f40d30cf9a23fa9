"""Way files, probes and labelled turns to validated tables. One run reports every error."""

import sys

from ways_pipeline import paths, tables
from ways_pipeline.json_files import write_json
from ways_pipeline.libraries import LabelledLibrary
from ways_pipeline.params import Params
from ways_runtime import repository
from ways_runtime.library.labels import Probe, Turn, WayNames, check_names, read_probes, read_turns
from ways_runtime.library.library import Library
from ways_runtime.library.lint import lint_root
from ways_runtime.problems import Location, Problems
from ways_runtime.settings import CORE_ID
from ways_runtime.text.safe import printable

_WARNINGS_SHOWN = 3


def run(params: Params) -> None:
    library, problems = read_sources(params)
    _print_warnings(problems)
    problems.raise_errors()
    tables.write_ways(library.ways)
    tables.write_probes(library.probes)
    tables.write_turns(library.turns)
    warnings = {kind: len(found) for kind, found in problems.warnings_by_kind.items()}
    write_json(paths.PARSE_NOTES, {"warnings": warnings})
    ways = sum(way.id != CORE_ID for way in library.ways)
    print(f"{ways} ways, {len(library.probes)} probes, {len(library.turns)} labelled turns")


def read_sources(params: Params) -> tuple[LabelledLibrary, Problems]:
    library, golden, problems = lint_root(
        tables.CORE_ROOT, params.runtime.refire_presets, params.text
    )
    if not library.ways and not problems.errors:
        remedy = "add one as <domain>/<name>/<name>.md, opening with frontmatter"
        problems.error(Location(paths.WAYS), "there are no ways", remedy)
    # A way that failed to load has its own error; its probes need not repeat it.
    folders = (error.at.file.parent for error in problems.errors)
    broken = [f.relative_to(paths.WAYS).as_posix() for f in folders if paths.WAYS in f.parents]
    names = WayNames([*(way.id for way in library.ways), *broken])
    probes = _probes(library, names, problems)
    turns = [*_turns(names, problems), *golden]
    check_names(turns, names, problems)
    return LabelledLibrary("this library", library.with_core, turns, probes), problems


def _probes(library: Library, names: WayNames, problems: Problems) -> list[Probe]:
    unembeddable = {way.id for way in library.ways if not way.embeddable}
    files = (path for path in paths.PROBES.glob("*") if _is_probe_file(path.name))
    return [p for path in sorted(files) for p in read_probes(path, names, unembeddable, problems)]


def _turns(names: WayNames, problems: Problems) -> list[Turn]:
    turns = [turn for path in repository.turn_files() for turn in read_turns(path, names, problems)]
    named = {way for turn in turns for way in turn.expect}
    # Left over from the starter when a team swaps in its own ways: one warning, not a thousand.
    if len(named) > 20 and sum(way in names for way in named) < len(named) / 10:
        cause = f"its {len(turns)} turns are labelled for another library, and are left out"
        remedy = "delete them, and write turns for these ways"
        problems.warn("turns of another library", Location(paths.PROBES), cause, remedy)
        return []
    return turns


def _is_probe_file(name: str) -> bool:
    return name.lower() == paths.CALIBRATION_PROBES.name


def _print_warnings(problems: Problems) -> None:
    for kind, found in problems.warnings_by_kind.items():
        lines = [f"{kind} ({len(found)}):", *map(str, found[:_WARNINGS_SHOWN])]
        if len(found) > _WARNINGS_SHOWN:
            lines.append(f"`ways lint {paths.WAYS}` lists them all")
        print(printable("\n  ".join(lines)), file=sys.stderr)
