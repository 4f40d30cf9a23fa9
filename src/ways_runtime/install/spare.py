"""The starter's encoder and rule, for checking a library where nothing is installed, as in CI."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.starter import STARTER
from ways_runtime.install.archives import checked_bundle
from ways_runtime.install.choices import STARTER_DEFAULTS, Choices
from ways_runtime.install.completion import complete
from ways_runtime.places import Places


def spare_starter(places: Places, say: Callable[[str], None]) -> Bundle:
    with checked_bundle(STARTER) as thin:
        home = places.cache / f"starter-{thin.manifest.id}"
        if not home.exists():
            places.cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=places.cache) as scratch:
                fresh = Path(scratch, "bundle")
                complete(thin, fresh, Choices(STARTER_DEFAULTS, False, []), None, say)
                with suppress(OSError):  # Another run may have been quicker.
                    fresh.rename(home)
    return Bundle(home)
