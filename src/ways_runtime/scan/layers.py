"""The settings of the bundle, the user and the project, laid over each other."""

import os
import re
from dataclasses import replace
from pathlib import Path

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import MANIFEST
from ways_runtime.files import Document, is_inside, read_yaml
from ways_runtime.limits import FILE_BYTES
from ways_runtime.places import PROJECT_SETTINGS, Places
from ways_runtime.problems import Location, Problem, Problems, nearest
from ways_runtime.settings import Settings

_GUARD_WORDS = ("gate", "judge", "mode", "engine", "model", "base_url", "url")
_TYPO_LIKENESS = 0.74


def layered_settings(
    places: Places, project: Path, bundle: Bundle | None, problems: Problems
) -> Settings:
    settings = Settings()
    if bundle:
        defaults = Document(bundle.folder / MANIFEST, bundle.manifest.runtime)
        settings = settings.overlaid(defaults, problems)
    if os.path.lexists(places.config_file):
        settings = _with_users(settings, places.config_file, problems)
    shared = project / PROJECT_SETTINGS
    if os.path.exists(shared):
        if is_inside(shared, project):
            settings = settings.overlaid(read_yaml(shared, problems, FILE_BYTES), problems)
        else:
            cause = "refused, since it links outside the project"
            problems.error(Location(shared), cause, "copy it in")
    return settings


def _with_users(settings: Settings, file: Path, problems: Problems) -> Settings:
    """A line that was not understood may be the one that keeps prompts on this machine."""
    found = Problems()
    document = read_yaml(file, found, FILE_BYTES)
    settings = settings.overlaid(document, found, by_user=True)
    problems += found
    doubts = [own for own in found if not own.warning or _may_be_a_guard(own, document)]
    if not doubts:
        return settings
    sources = {**settings.sources, "gate.mode": f"a slip at {doubts[0].at}"}
    doubt = f"{doubts[0].at}: {doubts[0].cause}; {doubts[0].remedy}"
    return replace(settings, gate_mode="off", gate_doubt=doubt, sources=sources)


def _may_be_a_guard(warning: Problem, document: Document) -> bool:
    """By the keys on its line, and all that are nested in them."""
    named = [key for key, line in document.lines.items() if line == warning.at.line]
    keys = [key for key in document.lines if any(f"{key}.".startswith(f"{n}.") for n in named)]
    words = (word for key in keys for word in re.split(r"[\W_]+", key) + key.split("."))
    return any(nearest(word, _GUARD_WORDS, _TYPO_LIKENESS) for word in words)
