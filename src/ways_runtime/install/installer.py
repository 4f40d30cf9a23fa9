"""Putting a bundle in place: completed, tried through the hook, and only then linked."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ways_runtime import registry
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.bundle.manifest import MANIFEST, Manifest
from ways_runtime.bundle.starter import SOURCE_RECORD, has_fallen_behind, note_followed
from ways_runtime.embedding.encoder import MULTILINGUAL
from ways_runtime.hosts.command import hook_command
from ways_runtime.hosts.host import Host, host_named
from ways_runtime.install import bundles, sources
from ways_runtime.install.choices import Choices
from ways_runtime.install.completion import complete
from ways_runtime.matching.query import Query, Situation
from ways_runtime.places import Places
from ways_runtime.problems import BundleError, WaysError
from ways_runtime.project import Project, current_project
from ways_runtime.store import connections
from ways_runtime.store.events import FIRES, events_of_session
from ways_runtime.store.faults import recent_faults
from ways_runtime.workspace import Workspace, installed_bundle, open_workspace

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

    def choices(self, bundle: Bundle, language: str | None = None) -> Choices:
        return Choices.of(bundle, self.places, self.project, self.link, language)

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


def is_intact(link: Path) -> bool:
    try:
        Bundle(link).verify()
    except BundleError:
        return False
    return True


@contextmanager
def installed_again(link: Path) -> Iterator[Bundle]:
    """The very bundle that is installed there, whole, and with every lane that can be had."""
    with ExitStack() as stack:
        copies = [Bundle(copy) for copy in (link / _AS_FETCHED, link) if is_intact(copy)]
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
                installer.install(starter, None, installer.choices(starter))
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


_SESSION = "ways-install"
_MOST_WAYS_TRIED = 40
_CLAUDES_FOLDERS = ("CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR")


def prove(bundle: Path, host: Host, command: str, environment: Mapping[str, str]) -> str | None:
    """The way that fired by meaning, or None if the library has none that could.

    It runs in a home of its own, so the user's settings, judge and event log play no part.
    """
    with tempfile.TemporaryDirectory(prefix="ways-proof-") as scratch:
        home = Path(scratch).resolve()
        variables = {"WAYS_HOME": str(home), "WAYS_BUNDLE": str(bundle), "WAYS_RESIDENT": "0"}
        environment = {**environment, **variables, **dict.fromkeys(_CLAUDES_FOLDERS, str(home))}
        places = Places.of(environment)
        way, prompt = _sure_fire(open_workspace(places, Project(home, home), bundle))
        reply = subprocess.run(
            command,
            shell=True,
            input=host.prompt_payload(_SESSION, home, prompt),
            capture_output=True,
            cwd=home,
            env=environment,
        ).stdout
        with connections.inspected(places.store) as database:
            events = events_of_session(database, _SESSION)
        faults = [text for _, text in recent_faults(places.fault_log, 1)]
        faults += [e.data["message"] for e in events if e.kind == "error" and e.way is None]
    fired = reply and any(event.kind in FIRES and event.way == way for event in events)
    if faults or (way and not fired):
        if faults:
            cause = faults[0].partition("\n")[0]
        else:
            cause = f"{way} should have fired, and did not"
        raise WaysError(
            f"the hook failed its trial ({cause}); reinstall ways-runtime in a new environment"
        )
    return way


def _sure_fire(workspace: Workspace) -> tuple[str | None, str]:
    """A way, and a prompt whose meaning fires it."""
    situation = Situation(project=workspace.project)
    for lane in workspace.bundle.lanes.values() if workspace.bundle else ():
        lane.encode(["Does the encoder load?"])
    ways = [way for way in workspace.scanner.in_play(situation).ways if way.embeddable]
    if not ways:
        return None, "Does the hook answer?"
    for way in sorted(ways, key=lambda way: bool(way.scripts))[:_MOST_WAYS_TRIED]:
        alias = way.aliases[0]
        for prompt in (alias.description, f"{alias.description}.\n\n{alias.vocabulary}"):
            for candidate in workspace.scanner.scan(Query("prompt", prompt), situation).candidates:
                # A way's description often holds its keyword too, which then takes the credit.
                likely = (
                    candidate.threshold is not None
                    and (candidate.probability or 0) >= candidate.threshold
                )
                if (
                    candidate.way == way.id
                    and candidate.fired
                    and (likely or candidate.channel != "keyword")
                ):
                    return way.id, prompt
    raise WaysError(
        "no way of this bundle fires on the meaning of its own description; see its report for "
        "an uncalibrated lane, or a threshold that nothing reaches, and rebuild it"
    )


if __name__ == "__main__":
    # The hook starts this in the background. `ways status` says if it did not succeed.
    follow_starter(os.environ, print)
