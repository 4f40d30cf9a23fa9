"""Trying a bundle through the hook's own command, before anything depends on it."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ways_runtime.hosts.host import Host
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.project import Project
from ways_runtime.scan.query import Query
from ways_runtime.scan.situation import Situation
from ways_runtime.scan.workspace import Workspace, open_workspace
from ways_runtime.session import store
from ways_runtime.session.events import FIRES, events_of_session
from ways_runtime.session.faults import recent_faults

_SESSION = "ways-install"
_MOST_WAYS_TRIED = 40
_CLAUDES_FOLDERS = ("CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR")


def prove(bundle: Path, host: Host, command: str, environment: Mapping[str, str]) -> str | None:
    """The way that fired by meaning, or None if the library has none that could.

    It runs in a home of its own, so the user's settings, judge and event log play no part.
    """
    with tempfile.TemporaryDirectory(prefix="ways-proof-") as scratch:
        home = Path(scratch).resolve()
        own = {"WAYS_HOME": str(home), "WAYS_BUNDLE": str(bundle), "WAYS_RESIDENT": "0"}
        environment = {**environment, **own, **dict.fromkeys(_CLAUDES_FOLDERS, str(home))}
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
        with store.inspected(places.store) as database:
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
            for own in workspace.scanner.scan(Query("prompt", prompt), situation).candidates:
                # A way's description often holds its keyword too, which then takes the credit.
                likely = own.threshold is not None and (own.probability or 0) >= own.threshold
                if own.way == way.id and own.fired and (likely or own.channel != "keyword"):
                    return way.id, prompt
    raise WaysError(
        "no way of this bundle fires on the meaning of its own description; see its report for "
        "an uncalibrated lane, or a threshold that nothing reaches, and rebuild it"
    )
