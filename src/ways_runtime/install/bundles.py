"""Installed bundles. Each is a folder of its own, reached by a link that is swapped in one step."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.places import Places
from ways_runtime.problems import WaysError

_OWN_PREFIX = "ways-installed-"


def scripts_in(bundle: Bundle) -> list[str]:
    """All that might run: what the hook starts, and what those may call."""
    started = {
        os.path.relpath(way.source.parent / name, bundle.folder)
        for way in bundle.tree.ways
        for name in way.scripts
    }
    others = {
        name
        for name in bundle.manifest.files
        if name.startswith("ways/")
        if name.lower().endswith(".sh") or (bundle.folder / name).stat().st_mode & 0o100
    }
    return sorted(started | others)


@contextmanager
def replacing(places: Places, link: Path, *, keep_former: bool = False) -> Iterator[Path]:
    """An empty folder to fill. The link moves to it only if the block ends well."""
    with _changing(places):
        home = Path(tempfile.mkdtemp(dir=places.bundles, prefix=_OWN_PREFIX))
        yield home
        if keep_former:
            _point(_former(link), link.readlink(), places)
        else:
            _former(link).unlink(missing_ok=True)
        _point(link, home.relative_to(link.parent), places)


def roll_back(places: Places, link: Path) -> None:
    if not _former(link).exists():
        raise WaysError("there is no earlier bundle to go back to; only `ways update` keeps one")
    with _changing(places):
        _former(link).replace(link)


def remove(places: Places, link: Path) -> None:
    if link.is_symlink():
        with _changing(places):
            link.unlink()
            _former(link).unlink(missing_ok=True)


def _former(link: Path) -> Path:
    return link.with_name(f"{link.name}.former")


def _point(link: Path, target: Path, places: Places) -> None:
    fresh = places.bundles / "link"
    fresh.symlink_to(target)
    fresh.replace(link)


@contextmanager
def _changing(places: Places) -> Iterator[None]:
    """Afterwards, whatever no link reaches is deleted: an old bundle, or half of a new one."""
    places.bundles.mkdir(parents=True, exist_ok=True)
    with FileLock(places.bundles / "lock"):
        (places.bundles / "link").unlink(missing_ok=True)
        try:
            yield
        finally:
            linked = {os.path.realpath(link) for link in places.data.glob("bundle*")}
            for home in places.bundles.glob(f"{_OWN_PREFIX}*"):
                if os.path.realpath(home) not in linked:
                    shutil.rmtree(home, ignore_errors=True)
