"""The settings that an installation is made with."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import MULTILINGUAL, BundleError, Manifest
from ways_runtime.places import Places
from ways_runtime.problems import Problems, WaysError
from ways_runtime.project import Project
from ways_runtime.scan.layers import layered_settings
from ways_runtime.settings import KEYS, Settings

STARTER_DEFAULTS = {"fire_rule": "fitted"}


@dataclass(frozen=True)
class Choices:
    defaults: Mapping[str, str]
    """They go on top of the bundle's own, so that the user's config file is never edited."""
    localized: bool
    notes: Sequence[str]

    @classmethod
    def of(
        cls,
        bundle: Bundle,
        places: Places,
        project: Project,
        link: Path,
        language: str | None,
        *,
        is_starter: bool,
    ) -> Self:
        defaults = STARTER_DEFAULTS if is_starter else {}
        settings = layered_settings(places, project, bundle, Problems())
        if language:
            language = KEYS["language"](language)
        elif MULTILINGUAL in bundle.lanes and "language" not in bundle.manifest.runtime:
            language = _former_language(link)
        if not language:
            return cls(defaults, settings.localized, [])

        localized = Settings(language=language).localized
        if localized and MULTILINGUAL not in bundle.lanes:
            raise WaysError(
                f"this bundle has no multilingual lane for `{language}`; leave out --language, "
                "or rebuild the bundle with that lane"
            )
        own = layered_settings(places, project, None, Problems())
        notes = []
        if "language" in own.sources and own.language != language:
            notes.append(f"{own.sources['language']} sets `language: {own.language}`, which wins.")
        return cls(defaults | {"language": language}, localized or own.localized, notes)


def _former_language(link: Path) -> str | None:
    with suppress(BundleError):
        return Manifest.read(link).runtime.get("language")
    return None
