"""What the agent opens by itself: files, documents and skills. None of it is offered again."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ways_runtime.delivery.client_view import ClientView
from ways_runtime.delivery.offers import Findings, Offer
from ways_runtime.hosts.event import Command, Edit, Event, OtherTool, Prompt, Read
from ways_runtime.hosts.loading import Touch
from ways_runtime.library.documents.sections import ID_PREFIX, Section
from ways_runtime.library.way import Way
from ways_runtime.limits import FILES_IN_ONE_CALL
from ways_runtime.matching.query import Query
from ways_runtime.store.conversation import Conversation, Marker, opening_of
from ways_runtime.text.safe import one_line
from ways_runtime.text.said import clip
from ways_runtime.text.touched import printed_files
from ways_runtime.workspace import Workspace

FOLDER_CHANNEL = "folder"
# A folder's instructions arrive whole up to this length, and otherwise as a pointer.
_WHOLE_FILE_CHARS = 3000
_TYPED_SKILL = re.compile(r"(?<!\S)[/$]([\w:-]{1,100})(?![\w/:-])")
_SKILL_FILE = re.compile(r"(?<![\w.-])([\w.-]{1,100})/SKILL\.md\b", re.IGNORECASE)


class TouchedFile(NamedTuple):
    how: Touch
    path: str
    first: int = 1
    last: float = 0
    """The lines that the agent sees."""


class Reading:
    """For one hook call."""

    def __init__(self, workspace: Workspace, conversation: Conversation, view: ClientView) -> None:
        self._workspace = workspace
        self._documents = workspace.library.documents
        self._conversation = conversation
        self._view = view

    def touched(self, event: Event, queries: Sequence[Query]) -> list[TouchedFile]:
        """The project's files that this call reads or writes, by their paths from its top."""
        inside = []
        for file in list(_files_of(event, queries))[:FILES_IN_ONE_CALL]:
            top, path = self._workspace.project.relative(file.path)
            if top:
                inside.append(file._replace(path=path))
        return inside

    def note_read(self, file: TouchedFile, markers: dict[str, Marker]) -> None:
        """Mark the sections that the agent is about to see, and log whether we led it there."""
        if file.path not in self._documents.files or not file.last:
            return
        conversation = self._conversation
        seen = self._documents.sections_in(file.path, file.first, file.last)
        in_file = self._documents.sections_in(file.path)
        pointers = conversation.markers("pointer")
        pointed = [section for section in in_file if section.id in pointers]
        opened = [s for s in pointed if s.lines[0] <= file.last and file.first <= s.lines[1]]
        for section in opened:
            if section.id not in markers:
                conversation.log("pointer_opened", section.id)
        document = f"{ID_PREFIX}{file.path}"
        if document in pointers and not any(section.id in markers for section in in_file):
            conversation.log("pointer_opened", document)
        is_known = document in pointers or any(
            s.id in markers or s.id in self._view.loaded_sections for s in in_file
        )
        if not pointed and not is_known:
            conversation.log("guidance_read", seen[0].id if len(seen) == 1 else document)
        self._mark_as_seen([*seen, *opened], markers)

    def folder_instructions(self, file: TouchedFile, markers: dict[str, Marker]) -> Findings:
        """Those of the folders above a touched file that this client does not load."""
        view, top, offers = self._view, self._workspace.project.top, []
        for folder in self._workspace.project.folders_down_to(
            str(top / posixpath.dirname(file.path))
        ):
            for_agents = self._documents.for_agents.get(folder)
            if not for_agents:
                continue
            loaded = []
            if folder in view.folders or file.how in view.instructions.nested_on:
                loaded = view.instructions.files_in(top, [folder])
            if folder not in view.folders:
                self._mark_as_seen(view.instructions.sections(self._documents, loaded), markers)
            # Beside a client's own file, only AGENTS.md is meant for it too.
            for_all = [name for name in for_agents if name.lower().endswith("agents.md")]
            for name in (for_all or ([] if loaded else for_agents))[:1]:
                offers += self._offers_of(name, markers)
        return Findings(tuple(offers))

    def _offers_of(self, file: str, markers: dict[str, Marker]) -> list[Offer]:
        unseen = [
            section
            for section in self._documents.sections_in(file)
            if section.id not in markers and section.id not in self._view.loaded_sections
            if self._workspace.settings.switched_on(section.id)
        ]
        evidence = {"lane": FOLDER_CHANNEL}
        if sum(len(section.body) for section in unseen) <= _WHOLE_FILE_CHARS:
            return [Offer(section, FOLDER_CHANNEL, evidence) for section in unseen]
        where = posixpath.dirname(file) or "this repository"
        place = f"{unseen[0].file}:{unseen[0].lines[0]}-{unseen[-1].lines[1]}"
        line = f"{place} The instructions for all work in {one_line(where)}."
        document = replace(unseen[0], id=f"{ID_PREFIX}{file}")
        return [Offer(document, FOLDER_CHANNEL, evidence, pointer=line)]

    def _mark_as_seen(self, sections: Iterable[Section], markers: dict[str, Marker]) -> None:
        conversation = self._conversation
        for section in sections:
            markers[section.id] = Marker(
                tokens=conversation.note_context().used,
                scan=conversation.state.scans,
                fires=1,
                opening=opening_of(section.body),
                arrived_offset=conversation.transcript.size,
            )
            conversation.mark("way", section.id, markers[section.id])

    def without_loaded_skills(self, found: Findings, event: Event) -> Findings:
        """Note any skill that this event loads, and point at none that is loaded already."""
        scanner, conversation = self._workspace.scanner, self._conversation
        if not scanner.skill_names:
            return found
        transcript = conversation.transcript
        names = _bare(_skills_loading(event, self._view.host.skill_tool)) & scanner.skill_names
        for name in names - conversation.markers("skill").keys() if names else ():
            conversation.mark("skill", name, Marker(0, 0, 1, name, "", transcript.size))
            self._log_loaded([way for way in scanner.ways if name in way.skill_names])
        if not any(offer.way.skill for offer in found.offers):
            return found
        names |= conversation.markers("skill").keys() | _bare(transcript.skills_loaded())
        return found.without(lambda way: bool(way.skill_names & names))

    def _log_loaded(self, namesakes: Sequence[Way]) -> None:
        markers = self._conversation.markers()
        offered = [way for way in namesakes if way.id in markers]
        kind = "pointer_opened" if offered else "guidance_read"
        self._conversation.log(kind, (offered or namesakes)[0].id)


def _files_of(event: Event, queries: Sequence[Query]) -> Iterator[TouchedFile]:
    call = event.tool_call
    if isinstance(call, Read):
        yield TouchedFile("read", call.path, call.first, call.last)
    elif isinstance(call, Edit):
        yield from (TouchedFile("edit", change.path) for change in call.changes)
    elif isinstance(call, Command):
        query = queries[0]
        for path, first, last in printed_files(query.command_line):
            yield TouchedFile("command", os.path.join(call.folder, path), first, last)
        for path, _ in query.changes:
            yield TouchedFile("shell edit", os.path.join(call.folder, path))


def _bare(names: Iterable[str]) -> set[str]:
    """Skills' names, without the plugin's name that may stand in front."""
    return {name.rpartition(":")[2].casefold() for name in names}


def _skills_loading(event: Event, skill_tool: str) -> list[str]:
    """The skills that the user types, that the model calls for, or whose file it reads."""
    action, call = event.action, event.tool_call
    if isinstance(action, Prompt):
        return _TYPED_SKILL.findall(clip(action.text))
    if isinstance(call, Command):
        return _SKILL_FILE.findall(clip(call.line))
    if isinstance(call, Read):
        return _SKILL_FILE.findall(clip(call.path))
    if not isinstance(call, OtherTool):
        return []
    texts = [clip(given) for given in call.given.values() if isinstance(given, str)]
    return texts if call.name == skill_tool else _SKILL_FILE.findall(" ".join(texts))
