"""The settings that an installation is made with."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import Manifest
from ways_runtime.embedding.encoder import MULTILINGUAL
from ways_runtime.places import Places
from ways_runtime.problems import BundleError, Problems, WaysError
from ways_runtime.project import Project
from ways_runtime.setting_files import layered_settings
from ways_runtime.settings import KEYS, Settings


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
    ) -> Self:
        settings = layered_settings(places, project, bundle, Problems())
        if language:
            language = KEYS["language"](language)
        elif MULTILINGUAL in bundle.lanes and "language" not in bundle.manifest.runtime:
            language = _former_language(link)
        if not language:
            return cls({}, settings.localized, [])

        localized = Settings(language=language).localized
        if localized and MULTILINGUAL not in bundle.lanes:
            raise WaysError(
                f"this bundle has no multilingual lane for `{language}`; leave out --language, "
                "or rebuild the bundle with that lane"
            )
        configured = layered_settings(places, project, None, Problems())
        notes = []
        if "language" in configured.sources and configured.language != language:
            source = configured.sources["language"]
            notes.append(f"{source} sets `language: {configured.language}`, which wins.")
        return cls({"language": language}, localized or configured.localized, notes)


def _former_language(link: Path) -> str | None:
    with suppress(BundleError):
        return Manifest.read(link).runtime.get("language")
    return None
