"""What works, and how to mend what does not."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ways_runtime import registry
from ways_runtime.bundle.manifest import MANIFEST
from ways_runtime.bundle.starter import is_starter, starter_id
from ways_runtime.delivery.client_view import ClientView
from ways_runtime.delivery.notices import lacks_multilingual_lane, language_advice
from ways_runtime.delivery.relevance import configured_judge, current_cooldown
from ways_runtime.delivery.respond import degradations
from ways_runtime.files import read_text
from ways_runtime.hooks import processes
from ways_runtime.hosts.host import Site, host_named
from ways_runtime.install import hosts
from ways_runtime.library.reader import reader_named
from ways_runtime.library.walk import Walker
from ways_runtime.matching.file_search import searches_in
from ways_runtime.matching.query import Situation
from ways_runtime.places import Places
from ways_runtime.problems import BundleError, Problems
from ways_runtime.project import current_project
from ways_runtime.registry import OWN_FORMAT
from ways_runtime.roots import foreign_roots, user_root
from ways_runtime.settings import CORE_ID, KEYS, Settings
from ways_runtime.store import connections
from ways_runtime.store.events import recent_errors, timestamp
from ways_runtime.store.faults import recent_faults
from ways_runtime.workspace import (
    Workspace,
    installed_bundle,
    is_trusted,
    named_bundle,
    open_workspace,
)

_ERRORS_SHOWN = 10

Json = dict[str, Any]


def gather_status(environment: Mapping[str, str]) -> Json:
    """As the hook would see things in the current project."""
    places, project = Places.of(environment), current_project(environment)
    workspace = open_workspace(places, project, named_bundle(environment))
    settings, library = workspace.settings, workspace.library
    broken, warnings = [*degradations(workspace, environment)], [*_ignored(workspace, environment)]
    site = Site(places, environment, project.identity)
    broken += _unwritable(places)
    health = hosts.health(site)
    hooks = [file for host in health.values() for file in host.files]
    broken += [problem for host in health.values() for problem in host.problems]
    if not hooks:
        # Someone who names a bundle may well start `ways-hook` in a way of their own.
        problems = warnings if named_bundle(environment) else broken
        problems.append("the hooks are not installed; run `ways install`")
    copies = {copy.source: way for way, of_way in library.copies.items() for copy in of_way}
    status = {
        "project": str(project.folder),
        "bundle": _bundle(workspace, broken),
        "fire_rule": workspace.scanner.rule_name,
        "hooks": hooks,
        "hosts": {name: asdict(host) for name, host in health.items() if host.files},
        "hosts_without_hooks": hosts.without_hooks(site),
        "resident": {"pids": processes.running(), "folder": str(processes.run_folder())},
        "roots": [
            {
                "name": tree.root.name,
                "format": tree.root.format or OWN_FORMAT,
                "folder": str(tree.root.folder / tree.root.only_file),
                "ways": sum(way.id != CORE_ID and way.source not in copies for way in tree.ways),
            }
            for tree in library.trees
            if tree.ways or not tree.root.format
        ],
        "documents": _documents(workspace),
        "not_offered": _not_offered(workspace, [name for name in health if health[name].files]),
        "config": str(places.config_file),
        "not_read": unread_files(workspace),
        "shadowed": [{"way": way.id, "source": str(way.source)} for way in library.shadowed],
        "copies": [{"way": way, "source": str(source)} for source, way in copies.items()],
        "waiting_to_be_embedded": _waiting(workspace, warnings),
        "settings": {
            key: {
                "value": settings.get(key),
                "source": settings.sources.get(key, "default"),
                "is_default": settings.get(key) == Settings().get(key),
            }
            for key in KEYS
        },
        **_from_store(workspace, environment, broken),
        "agent_ways": host_named().advice(site),
    }
    broken = list(dict.fromkeys(broken))
    return {**status, "broken": broken, "problems": [*broken, *dict.fromkeys(warnings)]}


def _documents(workspace: Workspace) -> Json:
    documents, top = workspace.library.documents, workspace.project.top
    read_as_ways = {way.source for tree in workspace.library.trees for way in tree.ways}
    left_out = (item for item in documents.left_out.items() if top / item[0] not in read_as_ways)
    return {
        "files": list(documents.files),
        "sections": len(documents.sections),
        "left_out": dict(sorted(left_out)),
    }


def _not_offered(workspace: Workspace, served: Sequence[str]) -> Json:
    """By host, the skills that the hook does not point at there, each with the reason."""
    found = {}
    for name in served or [registry.DEFAULT_HOST]:
        host = host_named(name)
        found[name] = ClientView(workspace, host, host.instructions, os.getcwd()).unavailable
    return {name: skills for name, skills in found.items() if skills}


def _unwritable(places: Places) -> Iterator[str]:
    losses = {
        places.state: "nothing is recorded and ways may repeat",
        places.cache: "your own ways are embedded again at every start",
    }
    for folder, loss in losses.items():
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            remedy = "make it writable, or set WAYS_HOME to a folder that is"
            yield f"{nearest} cannot be written to ({error.strerror}), so {loss}; {remedy}"


def _bundle(workspace: Workspace, problems: list[str]) -> Json | None:
    bundle = workspace.bundle
    if bundle is None:
        return None
    try:
        bundle.verify()
        problems += workspace.bundle_faults()
    except BundleError as error:
        problems.append(str(error))
    manifest = bundle.manifest
    lanes = {
        lane: {
            "model": model.model,
            "calibration": asdict(curve) if (curve := manifest.calibration.get(lane)) else None,
            "uncalibrated": manifest.uncalibrated.get(lane),
        }
        for lane, model in manifest.lanes.items()
    }
    has_rule = bool(bundle.rules)
    return {
        "id": manifest.id,
        "folder": str(bundle.folder),
        "lanes": lanes,
        "fitted_rule": has_rule,
    }


def _ignored(workspace: Workspace, environment: Mapping[str, str]) -> Iterator[str]:
    """What someone has asked for, to no effect."""
    settings, places = workspace.settings, workspace.places
    yield from (str(problem) for problem in workspace.setting_problems if problem.warning)
    yield from workspace.idle_switches()
    if not settings.enabled:
        yield f"{settings.sources['enabled']} switches every way off; remove `enabled` to undo that"
    if environment.get("WAYS_BUNDLE") and not named_bundle(environment):
        yield "the hook ignores a relative WAYS_BUNDLE; make it an absolute path"
    yield from filter(None, [workspace.stand_in_rule()])
    for key, instead in workspace.scanner.rule.ignores:
        source = settings.sources.get(key, "")
        # A bundle lists the reference rule's numbers whichever rule it uses.
        if source and (MANIFEST not in source or settings.get(key) != Settings().get(key)):
            rule = workspace.scanner.rule_name
            yield f"{source}: `{key}` has no effect under the {rule} rule; set `{instead}`"
    link = installed_bundle(places, workspace.project)
    is_other = workspace.bundle and workspace.bundle.manifest.id != starter_id()
    if is_other and is_starter(link) and not named_bundle(environment):
        yield "the installed starter is not this release's; `ways install` replaces it"
    untrusted = [way for way in workspace.library.with_core if not is_trusted(way.root, workspace)]
    trust = f"add {workspace.project.main} to `trusted_projects` in {places.config_file}"
    scripts = ", ".join(str(way.source.parent / name) for way in untrusted for name in way.scripts)
    if scripts:
        yield f"this project is not trusted, so these do not run: {scripts}; read them, and {trust}"
    for way in untrusted:
        if settings.pause and any(triggers.pauses for triggers in way.all_triggers):
            yield f"{way.id} only advises, since an untrusted project pauses no call; {trust}"
    if lacks_multilingual_lane(workspace) and places.language_seen.exists():
        yield language_advice(read_text(places.language_seen, Problems()) or "CODE")
    yield from _searches_cut_short(workspace)
    yield from workspace.library.warning_summaries()
    for tree in workspace.library.trees:
        if (
            tree.root == user_root(places, settings)
            and settings.user_ways
            and not tree.root.folder.is_dir()
        ):
            yield f"`user_ways` names {tree.root.folder}, which is no folder; correct it"
    run = processes.run_folder()
    if run.exists() and not _is_private(run):
        yield f"{run} is not private, so no resident starts and hooks are slow; `chmod 700` it"


def _is_private(folder: Path) -> bool:
    found = folder.stat()
    return found.st_uid == os.getuid() and not found.st_mode & 0o077


def embedding_progress(workspace: Workspace) -> tuple[int, str]:
    """How many ways wait, and a sentence on that."""
    vectors = workspace.scanner.vectors
    waiting = vectors.warm_up(lambda: True, only_cached=True).waiting if vectors else 0
    total = sum(way.embeddable for way in workspace.scanner.ways)
    return waiting, (
        f"{total - waiting} of {total} ways are embedded, and the rest match by regex alone; the "
        "resident embeds them in the background, and `ways match TEXT` does so now"
    )


def _waiting(workspace: Workspace, problems: list[str]) -> int:
    waiting, sentence = embedding_progress(workspace)
    if waiting:
        problems.append(sentence)
    return waiting


def _searches_cut_short(workspace: Workspace) -> Iterator[str]:
    situation = Situation(project=workspace.project)
    for way in workspace.scanner.in_play(situation).ways:
        if way.state and way.state.glob:
            situation.has_file(way.state.glob, way)
    roots = [tree.root for tree in workspace.library.trees]
    for search in dict.fromkeys(
        (r.folder_in(workspace.project), bool(r.confined_to)) for r in roots
    ):
        for pattern in sorted(searches_in(*search).cut_short):
            yield f"the search for `{pattern}` was too long, and counts as no file; name its folder"


def _from_store(workspace: Workspace, environment: Mapping[str, str], problems: list[str]) -> Json:
    places = workspace.places
    errors = [
        (at, text.split("\n")[0]) for at, text in recent_faults(places.fault_log, _ERRORS_SHOWN)
    ]
    gate: Json = {"mode": "off"}
    judge = configured_judge(workspace, environment)
    if judge:
        gate = {"mode": workspace.settings.gate_mode, "model": judge.model, "url": judge.address}
    try:
        connections.check_sqlite(places.store)
        with connections.inspected(places.store) as database:
            errors += _logged_errors(database)
            with connections.transaction(database):
                pass  # This fails if the store is locked or read-only.
            if judge and (cooldown := current_cooldown(database, workspace)):
                until = gate["paused_until"] = timestamp(cooldown.until)
                problems.append(
                    f"the judge is paused until {until} after {cooldown.reason}; "
                    "check the key, its quota, `gate.model` and `gate.base_url`, then save the key "
                    "file again"
                )
    except connections.StoreError as error:
        problems.append(str(error))
    latest = {message: at for at, message in sorted(errors)}
    recent = sorted(latest.items(), key=lambda item: -item[1])[:_ERRORS_SHOWN]
    return {
        "store": str(places.store),
        "gate": gate | {"key_file": str(places.key_file(workspace.settings.gate_engine))},
        "recent_errors": [{"at": timestamp(at), "message": message} for message, at in recent],
    }


def _logged_errors(database: sqlite3.Connection) -> Iterator[tuple[float, str]]:
    for event in recent_errors(database, 10 * _ERRORS_SHOWN):
        message = event.data.get("message") or f"the judge let all pass: {event.data['reason']}"
        yield event.at, f"{event.way}: {message}" if event.way else message


def unread_files(workspace: Workspace) -> dict[str, int]:
    """By format, for those that the `read` setting leaves out."""
    counts = dict.fromkeys((n for n in registry.READERS if n not in workspace.settings.read), 0)
    for root in foreign_roots(workspace.places, workspace.project, counts):
        could_be_way = reader_named(root.format).could_be_way
        for folder, _ in Walker(root).walk(Problems()):
            counts[root.format] += sum(map(could_be_way, folder.files))
    return {name: count for name, count in counts.items() if count}


def how_to_read(found: Mapping[str, int], already_read: Sequence[str], config: object) -> str:
    counts = ", ".join(f"{name} ({count})" for name, count in found.items())
    setting = ", ".join([*already_read, *found])
    return (
        f"Found guidance that is not read: {counts}. To match it too, put `read: [{setting}]` "
        f"in {config}"
    )
