"""`ways list`, `show`, `mute` and `unmute`. None of them loads an encoder."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from ways_runtime.cli.output import json_option, print_json, print_table, say
from ways_runtime.delivery.client_view import ClientView
from ways_runtime.delivery.render import render
from ways_runtime.hosts.host import host_named
from ways_runtime.hosts.their_files import in_project
from ways_runtime.library.documents.sections import ID_PREFIX
from ways_runtime.library.labels import WayNames
from ways_runtime.library.way import POSTCHECK, Way, ancestors
from ways_runtime.places import Places
from ways_runtime.problems import InvalidError, Problems, WaysError
from ways_runtime.project import PROJECT_SETTINGS, current_project
from ways_runtime.setting_files import in_one_project, layered_settings
from ways_runtime.settings import CORE_ID, Settings
from ways_runtime.store import events
from ways_runtime.switches import set_switch, switches_in
from ways_runtime.text.safe import one_line
from ways_runtime.workspace import NO_DOCUMENTS, Workspace, named_bundle, open_workspace

_ABOUT_CHARS = 60


def _workspace(*, with_documents: bool = True) -> Workspace:
    """As the hook would open it."""
    places, project = Places.of(os.environ), current_project(os.environ)
    overrides = None if with_documents else NO_DOCUMENTS
    return open_workspace(places, project, named_bundle(os.environ), overrides=overrides)


def _workspace_with(written: str) -> Workspace:
    """A way wins a short name from a section, so if one has it the documents need not be cut."""
    workspace = _workspace(with_documents=False)
    with suppress(InvalidError):
        if f"/{_names(workspace).meant(written)}".endswith(f"/{written}"):
            return workspace
    return _workspace()


def complete_id(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [way for way in _workspace().library.by_id if way.startswith(typed)]


id_argument = click.argument("written", metavar="ID", shell_complete=complete_id)
_project_option = click.option(
    "--project", "for_project", is_flag=True, help="In the project's file, for the whole team."
)


@click.command("list")
@click.argument("text", default="")
@json_option
def list_guidance(text: str, as_json: bool) -> None:
    """List the guidance here. With TEXT, only what has it in its id or description."""
    workspace = _workspace()
    rows = [
        _row(way, workspace.settings)
        for way in workspace.library.by_id.values()
        if text.casefold() in f"{way.id} {way.description}".casefold()
    ]
    if as_json:
        print_json(rows)
    elif not rows:
        say(f"Nothing has `{text}`." if text else "There is no guidance; `ways status` says why.")
    else:
        print_table(
            ["id", "root", "triggers", "muted", "about"],
            (
                (
                    row["id"],
                    row["root"],
                    ", ".join(row["triggers"]),
                    "muted" if row["muted"] else "",
                    one_line(row["description"], _ABOUT_CHARS),
                )
                for row in (rows if text else _by_document(rows, workspace.settings))
            ),
        )


def _row(way: Way, settings: Settings) -> dict[str, Any]:
    return {
        "id": way.id,
        "root": way.root.name,
        "triggers": list(_triggers(way)),
        "muted": not settings.switched_on(way.id),
        "description": way.description,
        "source": str(way.source),
    }


def _triggers(way: Way) -> Iterator[str]:
    if way.embeddable:
        yield "meaning"
    yield from way.triggers.regexes
    if way.state or way.id == CORE_ID:
        yield way.state.kind if way.state else "session-start"
    if way.check:
        yield "check"
    if way.script(POSTCHECK):
        yield "postcheck"


def _by_document(rows: list[dict[str, Any]], settings: Settings) -> Iterator[dict[str, Any]]:
    """A document's sections as one row, but for those that are muted by themselves."""
    sections = Counter(_document_of(row["id"]) for row in rows)
    for row in rows:
        document = _document_of(row["id"])
        if document in sections and row["id"] != document:
            about = f"{sections.pop(document)} section(s); name it to list them"
            is_muted = not settings.switched_on(document)
            yield {**row, "id": document, "muted": is_muted, "description": about}
        if row["id"] == document or (row["muted"] and settings.switched_on(document)):
            yield row


def _document_of(way: str) -> str:
    return way.rpartition("#")[0] or way if way.startswith(ID_PREFIX) else way


@click.command()
@id_argument
def show(written: str) -> None:
    """Print what the model would get for ID."""
    workspace, host = _workspace_with(written), host_named()
    by_id = workspace.library.by_id
    meant = _names(workspace, with_families=False).meant(written)
    view = ClientView(workspace, host, host.instructions, os.getcwd())
    ways = (
        [by_id[meant]] if meant in by_id else [by_id[w] for w in by_id if _document_of(w) == meant]
    )
    say(f"{meant}, from {ways[0].source}", aside=True)
    for note in _notes(ways[0], workspace, view):
        say(note, aside=True)
    say("\n\n".join(render(view.text_of(way), way.source, host.limit) for way in ways))


def _notes(way: Way, workspace: Workspace, view: ClientView) -> Iterator[str]:
    if not workspace.settings.switched_on(way.id):
        yield "It is muted."
    if way.macro:
        yield "What its macro prints would be added."
    if way.id in view.loaded_sections | view.loaded_rules:
        yield f"{view.host.title} loads it by itself, so the hook leaves it out there."


@click.command()
@id_argument
@_project_option
def mute(written: str, for_project: bool) -> None:
    """Switch guidance off. ID may be a whole document, or end in /* for all below it."""
    workspace = _workspace_with(written)
    switch, file = _names(workspace).meant(written), _settings_file(workspace, for_project)
    for narrower in _narrower(file, switch, workspace):
        if _is_on(narrower, workspace):
            _set(file, narrower, None, workspace)
            say(f"Removed the switch that kept {narrower} on.")
    _set(file, switch, False, workspace)
    if _is_on(switch, workspace):
        source = workspace.settings.sources["ways"]
        raise WaysError(f"{switch} is still on, since {source} switches it on; mute it there too")
    events.log_by_hand(workspace.places, workspace.project, "way_muted", switch)
    undo = f"ways unmute {shlex.quote(switch)}{' --project' * for_project}"
    say(f"Muted {switch} in {file}. `{undo}` undoes that.")
    if any(way.id.startswith(f"{switch}/") for way in workspace.scanner.ways):
        say(f"The ways below it stay on; `ways mute {shlex.quote(f'{switch}/*')}` covers those.")


@click.command()
@id_argument
@_project_option
def unmute(written: str, for_project: bool) -> None:
    """Switch guidance on again."""
    workspace = _workspace_with(written)
    # A switch may have outlived its way.
    is_set = written.casefold() in workspace.settings.ways
    switch = written if is_set else _names(workspace).meant(written)
    file = _settings_file(workspace, for_project)
    # Undoing a mute brings back what was there before. With none to undo, its parts are meant.
    if _is_on(switch, workspace):
        for narrower in _narrower(file, switch, workspace):
            if not _is_on(narrower, workspace):
                _set(file, narrower, None, workspace)
                say(f"Removed the mute of {narrower}.")
    _set(file, switch, None, workspace)
    if not _is_on(switch, workspace):
        _set(file, switch, True, workspace)
    if not _is_on(switch, workspace):
        _set(file, switch, None, workspace)
        raise WaysError(f"{switch} is still off, {_why_still_off(switch, workspace.settings)}")
    say(f"{switch} is on.")
    muted = [way for way in _narrower(file, switch, workspace) if not _is_on(way, workspace)]
    if muted:
        say(f"These have mutes of their own, and stay off: {', '.join(muted)}")


def _set(file: Path, switch: str, is_on: bool | None, workspace: Workspace) -> None:
    set_switch(file, switch + _only_here(file, switch, workspace), is_on)


def _narrower(file: Path, switch: str, workspace: Workspace) -> list[str]:
    """The file's switches for a part of this one. They win over it."""
    here = _only_here(file, switch, workspace).casefold()
    below = (switch[:-1] if switch.endswith("*") else f"{switch}#").casefold()
    found = (other.removesuffix(here) for other in switches_in(file) if other.endswith(here))
    return [other for other in found if other.startswith(below) and other != switch.casefold()]


def _only_here(file: Path, switch: str, workspace: Workspace) -> str:
    is_users = switch.startswith(ID_PREFIX) and file == workspace.places.config_file
    return in_one_project("", workspace.project) if is_users else ""


def _why_still_off(switch: str, settings: Settings) -> str:
    if not settings.enabled:
        return f"as everything is; remove `enabled` at {settings.sources['enabled']}"
    if switch.partition("/")[0].casefold() in settings.disabled_domains:
        return f"by `disabled_domains`; edit it at {settings.sources['disabled_domains']}"
    return f"by {settings.sources['ways']}; add --project to change it for the whole team"


def _names(workspace: Workspace, *, with_families: bool = True) -> WayNames:
    """The ids, each whole document, and each folder's `/*`."""
    ids = workspace.library.by_id
    documents = {_document_of(section.id) for section in workspace.library.sections}
    families = {"*", *(f"{parent}/*" for way in ids for parent in ancestors(way))}
    return WayNames([*ids, *documents], families=families if with_families else ())


def _settings_file(workspace: Workspace, for_project: bool) -> Path:
    if not for_project:
        return workspace.places.config_file
    project = workspace.project
    name = os.path.join(project.layers[-1], PROJECT_SETTINGS)
    return in_project(project.checkout_with(name), name)


def _is_on(switch: str, workspace: Workspace) -> bool:
    """By the files as they are now."""
    settings = layered_settings(workspace.places, workspace.project, workspace.bundle, Problems())
    return settings.switched_on(switch)
