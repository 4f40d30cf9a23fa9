"""The settings of the bundle, the user and the project, laid over each other.

A line that was not understood may be the one that keeps prompts private or history safe. So a
file that cannot be read whole gives the most careful value of whatever it might have set.
"""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import MANIFEST
from ways_runtime.files import Document, is_inside, read_yaml
from ways_runtime.limits import FILE_BYTES
from ways_runtime.places import Places
from ways_runtime.problems import Location, Problem, Problems, nearest
from ways_runtime.project import PROJECT_SETTINGS, Project
from ways_runtime.settings import KEYS, Settings

_TYPO_LIKENESS = 0.74
_IN_PROJECT = " in /"


class _Guard(NamedTuple):
    key: str
    careful_value: object
    consequence: str
    words: Collection[str]
    """An unknown, empty or repeated key with a word like one of these may have meant this one."""


_JUDGE = _Guard(
    "gate.mode",
    "off",
    "the judge is off, and nothing is sent",
    ("gate", "judge", "mode", "engine", "model", "base_url", "url"),
)
_STORAGE = _Guard(
    "store_prompts", False, "no text is stored", ("store_prompts", "store", "prompts", "privacy")
)
_RETENTION = _Guard(
    "retention_days", None, "no history expires", ("retention_days", "retention", "retain", "days")
)


def settings_files(places: Places, project: Project) -> list[Path]:
    """Every file whose change can change the settings."""
    of_project = (project.top / layer / PROJECT_SETTINGS for layer in project.layers)
    own = (spelling for file in (places.config_file, *of_project) for spelling in _spellings(file))
    return [*own, *project.settings_above()]


def _spellings(file: Path) -> tuple[Path, Path]:
    """People write either ending. The one that `ways mute` writes comes last, and wins."""
    return file.with_suffix(".yml"), file


def layered_settings(
    places: Places,
    project: Project,
    bundle: Bundle | None,
    problems: Problems,
    *,
    in_checkout: Path | None = None,
) -> Settings:
    """`in_checkout` holds another version of the project's files."""
    settings = Settings()
    if bundle:
        defaults = Document(bundle.folder / MANIFEST, bundle.manifest.runtime)
        settings = settings.overlaid(defaults, problems)
    for file in filter(os.path.lexists, _spellings(places.config_file)):
        settings = _with_file(settings, file, None, problems)
    settings = replace(settings, ways=_switches_here(settings.ways, project))
    user_switched_off = not settings.enabled and settings.sources["enabled"]
    for layer in project.layers:
        name = os.path.join(layer, PROJECT_SETTINGS)
        checkout = in_checkout or project.checkout_with(name)
        for file in filter(os.path.lexists, _spellings(checkout / name)):
            settings = _with_file(settings, file, checkout, problems)
    for file in filter(os.path.lexists, project.settings_above()):
        above = _with_file(Settings(), file, file.parents[1], Problems())
        if settings.store_prompts and not above.store_prompts:
            settings = settings.with_value("store_prompts", False, above.sources["store_prompts"])
    if user_switched_off and user_switched_off.startswith(str(places.config_file.with_suffix(""))):
        return settings.with_value("enabled", False, user_switched_off)
    return settings


def in_one_project(switch: str, project: Project) -> str:
    """How the user's file names a document, since other projects have files of the same name."""
    return f"{switch}{_IN_PROJECT}{str(project.main).strip('/')}"


def _switches_here(switches: Mapping[str, bool], project: Project) -> dict[str, bool]:
    here = in_one_project("", project).casefold()
    everywhere = {way: is_on for way, is_on in switches.items() if _IN_PROJECT not in way}
    return everywhere | {w.removesuffix(here): on for w, on in switches.items() if w.endswith(here)}


def _with_file(
    settings: Settings, file: Path, checkout: Path | None, problems: Problems
) -> Settings:
    """`checkout` holds a project's file. The user's own has none."""
    found, document = Problems(), Document(file)
    if checkout and not is_inside(file, checkout):
        found.error(Location(file), "refused, since it links outside the project", "copy it in")
    else:
        document = read_yaml(file, found, FILE_BYTES)
    settings = settings.overlaid(document, found, by_user=checkout is None)
    found += _switches_that_are_settings(document)
    problems += found
    guards: Sequence[_Guard] = [_STORAGE] if checkout else [_JUDGE, _STORAGE, _RETENTION]
    for guard in guards:
        slip = next((slip for slip in found if _may_concern(guard, slip, document)), None)
        if slip:
            doubt = f"{guard.consequence}, because of {slip.at}: {slip.cause}; {slip.remedy}"
            settings = settings.with_value(guard.key, guard.careful_value, f"a slip at {slip.at}")
            settings = replace(settings, doubts={**settings.doubts, guard.key: doubt})
    return settings


def _switches_that_are_settings(document: Document) -> Problems:
    """A setting that is indented under `ways` would pass for the id of a way."""
    found = Problems()
    for key in document.lines:
        section, _, name = key.lower().partition(".")
        if section == "ways" and name in KEYS and "_" in name:
            cause = f"`{name}` is under `ways`, where it has no effect"
            found.warn("misplaced setting", document.at(key), cause, "remove its indent")
    return found


def _may_concern(guard: _Guard, slip: Problem, document: Document) -> bool:
    """Any error may. A warning may by the keys on its line, and all that are nested in them."""
    if not slip.warning:
        return True
    named = [key for key, line in document.lines.items() if line == slip.at.line]
    keys = [key for key in document.lines if any(f"{key}.".startswith(f"{n}.") for n in named)]
    words = (word for key in keys for word in re.split(r"[\W_]+", key) + key.split("."))
    return any(nearest(word, guard.words, _TYPO_LIKENESS) for word in words)
