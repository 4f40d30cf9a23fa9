"""The protocol that every host so far speaks: one JSON object in, and one out."""

import json
import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from ways_runtime.hosts import last_resort, their_files
from ways_runtime.hosts.event import Action, Change, Edit, Event, History, Prompt
from ways_runtime.hosts.hook_file import HookFile, Json
from ways_runtime.hosts.host import Hooks, Host, Reply, Site
from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.transcript import LinesTranscript

TIMEOUT_SECONDS = 10
_HISTORIES: dict[str, History] = {"resume": "resumed", "clear": "cleared", "compact": "compacted"}


def history_at_start(payload: Payload) -> History:
    return _HISTORIES.get(payload.text("source"), "new")


class JsonHost(Host):
    when_gone = (
        f"grep -c '{last_resort.START}' >/dev/null && echo {shlex.quote(last_resort.NOTICE)}"
    )
    prompt_event = "UserPromptSubmit"

    def write(self, event: Event, reply: Reply) -> bytes:
        """Codex voids a reply that has any other field."""
        fields: dict[str, object] = {}
        if reply.refuses:
            fields |= self.refusal(event, reply.guidance)
        elif reply.guidance:
            output = {"hookEventName": event.name, "additionalContext": reply.guidance}
            fields["hookSpecificOutput"] = output
        if reply.notice:
            fields["systemMessage"] = reply.notice
        return json.dumps(fields).encode()

    def refusal(self, event: Event, reason: str) -> Json:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}

    def prompt_payload(self, session: str, folder: Path, prompt: str) -> bytes:
        fields = {"session_id": session, "cwd": str(folder), "prompt": prompt}
        return json.dumps({"hook_event_name": self.prompt_event, **fields}).encode()


class SettingsHost(JsonHost):
    """A host that finds its hooks' commands in a settings file."""

    event_names: Collection[str]
    timeout = TIMEOUT_SECONDS
    may_have_comments = False
    is_flat = False
    """Whether its file has a version, and lists each event's hooks with no groups between."""
    project_file: str

    def user_file(self, site: Site) -> Path:
        raise NotImplementedError

    def obstacles(self, site: Site, file: HookFile) -> list[str]:
        return []

    def path(self, site: Site) -> Path:
        if site.project is None:
            return self.user_file(site)
        return their_files.in_project(site.project, self.project_file)

    def hooks(self, site: Site) -> Hooks:
        file = self.file(site)
        command = next((hook.command for hook in file.own_hooks()), None)
        intact = command is not None and file.has(self.groups(command))
        return Hooks(self.path(site), command, intact, tuple(self.obstacles(site, file)))

    def install(self, site: Site, command: str) -> None:
        before = self.file(site)
        after = before.with_groups(self.groups(command))
        if not before.own_hooks():
            their_files.note_original(site, self.path(site), after.without_own_hooks().source.text)
        their_files.write_exactly(self.path(site), after.source.text)

    def uninstall(self, site: Site) -> None:
        file = self.file(site)
        if file.own_hooks():
            their_files.restore(site, self.path(site), file.without_own_hooks().source.text)

    def groups(self, command: str) -> dict[str, Json]:
        handler = self.handler(command)
        return dict.fromkeys(self.event_names, handler if self.is_flat else {"hooks": [handler]})

    def handler(self, command: str) -> Json:
        return {"type": "command", "command": command, "timeout": self.timeout}

    def file(self, site: Site) -> HookFile:
        return HookFile.read(
            self.path(site), may_have_comments=self.may_have_comments, is_flat=self.is_flat
        )


def saved_events(
    path: Path, kind: type[LinesTranscript], actions_in: Callable[[Payload], Iterable[Action]]
) -> Iterator[tuple[int, Event]]:
    """Each sees the transcript only as far as it had been written by then."""
    start = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            actions = list(actions_in(Payload.parse(line)))
            end = start + len(line)
            # A prompt is written after its hook has run, and anything else before.
            is_prompt = any(isinstance(action, Prompt) for action in actions)
            so_far = kind(str(path), start if is_prompt else end)
            for action in actions:
                yield number, Event(action, "", str(path), "", so_far)
            start = end


_HEADER = re.compile(r"[ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)")


def patch_edit(patch: str, folder: str) -> Edit:
    """Its paths are as the model wrote them, and so may be relative to `folder`."""
    added: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in patch.split("\n"):
        header = _HEADER.match(line)
        if header:
            lines = added.setdefault(absolute(header[1].strip(), folder), [])
        elif line.startswith("+"):
            lines.append(line[1:])
    return Edit(tuple(Change(path, "\n".join(lines)) for path, lines in added.items()))


def absolute(path: str, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, path))
