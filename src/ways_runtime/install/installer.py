"""Putting a bundle in place: completed, tried through the hook, and only then linked."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ways_runtime import registry
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import MANIFEST, MULTILINGUAL, BundleError, Manifest
from ways_runtime.bundle.starter import SOURCE_RECORD, has_fallen_behind, note_followed
from ways_runtime.hosts.command import hook_command
from ways_runtime.hosts.host import host_named
from ways_runtime.install import bundles, sources
from ways_runtime.install.choices import Choices
from ways_runtime.install.completion import complete
from ways_runtime.install.proof import prove
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.project import Project, current_project
from ways_runtime.scan.workspace import installed_bundle

# In an installed bundle that lacks a lane: the bundle as it came, to make that lane from later.
_AS_FETCHED = "as-fetched"


@dataclass(frozen=True)
class Installer:
    places: Places
    project: Project
    link: Path
    say: Callable[[str], None]
    models: Path | None = None
    hosts: Sequence[str] = ()
    """Those to try the bundle in."""

    def choices(self, bundle: Bundle, language: str | None, *, is_starter: bool) -> Choices:
        return Choices.of(
            bundle, self.places, self.project, self.link, language, is_starter=is_starter
        )

    def install(self, bundle: Bundle, source: str | Path | None, choices: Choices) -> None:
        """`source` is where it came from: None for the starter, or an installed bundle's link."""
        with _nothing_lost(), bundles.replacing(self.places, self.link) as home:
            complete(bundle, home, choices, self.models, self.say)
            self._prove(home)
            if Manifest.read(home).lanes != bundle.manifest.lanes:
                for name in (*bundle.manifest.files, MANIFEST):
                    (home / _AS_FETCHED / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(bundle.folder / name, home / _AS_FETCHED / name)
            if not isinstance(source, Path):
                sources.remember(source, home)
            elif (source / SOURCE_RECORD).exists():
                shutil.copy(source / SOURCE_RECORD, home)

    def try_out(self, installed: Path) -> None:
        with _nothing_lost():
            self._prove(installed.resolve())

    def _prove(self, bundle: Path) -> None:
        for name in self.hosts or [registry.DEFAULT_HOST]:
            fired = prove(bundle, host_named(name), hook_command(os.environ, name), os.environ)
        if fired:
            self.say(f"In a trial, the hook fired {fired} by meaning.")


def is_whole(link: Path) -> bool:
    try:
        Bundle(link).verify()
    except BundleError:
        return False
    return True


@contextmanager
def installed_again(link: Path) -> Iterator[Bundle]:
    """The very bundle that is installed there, whole, and with every lane that can be had."""
    with ExitStack() as stack:
        copies = [Bundle(copy) for copy in (link / _AS_FETCHED, link) if is_whole(copy)]
        if not copies or MULTILINGUAL not in copies[0].lanes:
            with suppress(WaysError):
                fetched = stack.enter_context(sources.fetched(sources.remembered(link)))
                if fetched.manifest.id == Manifest.read(link).id:
                    copies.insert(0, fetched)
        if not copies:
            raise WaysError(
                f"the bundle at {link} is damaged, and cannot be had again from where it came; run "
                "`ways install BUNDLE` with a whole copy, or `ways install starter`"
            )
        yield copies[0]


def follow_starter(environment: Mapping[str, str], say: Callable[[str], None]) -> None:
    """Replace an installed starter with the package's. It is tried once after each upgrade."""
    places, project = Places.of(environment), current_project(environment)
    link = installed_bundle(places, project)
    if not has_fallen_behind(link):
        return
    try:
        note_followed(link)
        with sources.fetched(None) as starter:
            if starter.manifest.id != Manifest.read(link).id:
                installer = Installer(places, project, link, lambda _: None)
                installer.install(starter, None, installer.choices(starter, None, is_starter=True))
                say("The starter is now this release's. `ways update --rollback` goes back.")
    except (WaysError, OSError) as error:
        say(f"The starter could not follow this release, and `ways install` tries again: {error}")


@contextmanager
def _nothing_lost() -> Iterator[None]:
    kept = "Nothing was installed, and any former installation is as it was."
    try:
        yield
    except KeyboardInterrupt:
        raise WaysError(f"interrupted; run the same command again to finish\n{kept}") from None
    except WaysError as error:
        raise WaysError(f"{error}\n{kept}") from error


if __name__ == "__main__":
    # The hook starts this in the background. `ways status` says if it did not succeed.
    follow_starter(os.environ, print)
