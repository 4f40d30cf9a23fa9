"""Installed bundles. Each is a folder of its own, reached by a link that is swapped in one step."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import Manifest
from ways_runtime.bundle.starter import is_starter, note_followed
from ways_runtime.places import Places
from ways_runtime.problems import BundleError, WaysError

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
def replacing(places: Places, link: Path) -> Iterator[Path]:
    """An empty folder to fill. The link moves to it only if the block ends well."""
    with _changing(places):
        home = Path(tempfile.mkdtemp(dir=places.bundles, prefix=_OWN_PREFIX))
        yield home
        if _is_worth_keeping(link, home):
            _point(_former(link), link.readlink(), places)
        _point(link, home.relative_to(link.parent), places)


def _is_worth_keeping(link: Path, successor: Path) -> bool:
    """One earlier bundle is kept. Neither a copy nor an old starter pushes a team's out."""
    if not link.is_symlink():
        return False
    if not _former(link).exists():
        return _contents(link) != _contents(successor)
    if is_starter(link) and is_starter(successor) and not is_starter(_former(link)):
        return False
    return _contents(link).id != _contents(successor).id


def _contents(home: Path) -> Manifest:
    """Empty for a bundle that cannot be read."""
    with suppress(BundleError):
        return Manifest.read(home)
    return Manifest()


def can_roll_back(link: Path) -> bool:
    return _former(link).exists()


def roll_back(places: Places, link: Path) -> None:
    """The two change places, so that this too can be undone."""
    if not can_roll_back(link):
        raise WaysError("there is no earlier bundle to go back to")
    with _changing(places):
        present = link.readlink()
        _point(link, _former(link).readlink(), places)
        _point(_former(link), present, places)
        note_followed(link)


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
