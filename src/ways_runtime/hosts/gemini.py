"""Gemini CLI: its settings, its payloads and its transcript."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ways_runtime.hosts import event
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.hook_file import HookFile, Json
from ways_runtime.hosts.host import MARK, Site
from ways_runtime.hosts.loading import Instructions, project_skills, skills_in, user_skills
from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.protocol import (
    TIMEOUT_SECONDS,
    SettingsHost,
    absolute,
    history_at_start,
    saved_events,
)
from ways_runtime.hosts.transcript import (
    Arrived,
    DeliveryChange,
    Dropped,
    Erased,
    LinesTranscript,
    Usage,
)
from ways_runtime.library.way import Root, Way
from ways_runtime.places import Places
from ways_runtime.text.safe import SizeLimit
from ways_runtime.text.said import own_words


def read_event(payload: Payload, environment: Mapping[str, str]) -> event.Event | None:
    name = payload.text("hook_event_name")
    if name not in ACTIONS:
        return None
    return event.Event(
        action=ACTIONS[name](payload),
        name=name,
        session=payload.text("session_id"),
        folder=payload.text("cwd") or environment.get("GEMINI_PROJECT_DIR", ""),
        transcript=GeminiTranscript(payload.text("transcript_path")),
        tool=payload.text("tool_name"),
    )


class SavedActions:
    """For one transcript, in which a reply is written again each time that it changes."""

    def __init__(self) -> None:
        self._calls_seen: set[str] = set()

    def __call__(self, row: Payload) -> Iterator[event.Action]:
        if removed_ids(row):
            yield event.Start("compacted")
        if human_words(row):
            yield event.Stop("")
            yield event.Prompt(human_words(row))
        for call in row.parts("toolCalls"):
            if call.text("id") not in self._calls_seen:
                self._calls_seen.add(call.text("id"))
                yield _tool_call(call.text("name"), call.part("args"), "")


def _start(payload: Payload) -> event.Start:
    """Start text goes in front of the prompt, and a resume drops that message, prompt and all."""
    return event.Start(history_at_start(payload), can_inject=False)


def _prompt(payload: Payload) -> event.Prompt:
    return event.Prompt(own_words(payload.text("prompt")), stands_for_start=True)


def _before_tool(payload: Payload) -> event.Proposal:
    given = payload.part("tool_input")
    return event.Proposal(_tool_call(payload.text("tool_name"), given, payload.text("cwd")))


def _after_tool(payload: Payload) -> event.Result:
    """Text that is given before a tool is thrown away, so the call is matched now."""
    tool = payload.text("tool_name")
    call = _tool_call(tool, payload.part("tool_input"), payload.text("cwd"))
    return event.Result(tool, payload.raw, call)


def _tool_call(tool: str, given: Payload, folder: str) -> event.ToolCall:
    if tool == "run_shell_command" and given.text("command"):
        runs_in = os.path.join(folder, given.text("dir_path")) if given.text("dir_path") else folder
        return event.Command(given.text("command"), given.text("description"), runs_in)
    if tool == "read_file" and given.text("file_path"):
        first, last = given.count("start_line") or 1, given.count("end_line") or math.inf
        return event.Read(absolute(given.text("file_path"), folder), first, last)
    if tool in ("write_file", "replace") and given.text("file_path"):
        written = given.text("content") or given.text("new_string")
        return event.Edit((event.Change(absolute(given.text("file_path"), folder), written),))
    return event.OtherTool(tool, given.fields)


ACTIONS: dict[str, Callable[[Payload], event.Action]] = {
    "SessionStart": _start,
    "BeforeAgent": _prompt,
    "BeforeTool": _before_tool,
    "AfterTool": _after_tool,
    "AfterAgent": lambda payload: event.Stop(payload.text("prompt_response")),
}


# It reports none. These are its own figures for its Gemini models, and for Gemma.
_WINDOW = 1_048_576
_GEMMA_WINDOW = 256_000
_HOOK_TAG = "<hook_context>"
_DELIVERY_NEEDLES = (b'"user"', b'"removeIds"', b'"$rewindTo"')


class GeminiTranscript(LinesTranscript):
    usage_needles = (b'"tokens"',)
    speech_needles = (b'"gemini"', b'"user"')

    def usage_in(self, row: Payload) -> Usage | None:
        if row.text("type") != "gemini" or not row.part("tokens").fields:
            return None
        window = _GEMMA_WINDOW if "gemma" in row.text("model") else _WINDOW
        return Usage(row.part("tokens").count("input"), window=window)

    def prose_in(self, row: Payload) -> str:
        if row.text("type") != "gemini":
            return ""
        return _text(row)

    def human_words(self, row: Payload) -> str:
        return human_words(row)

    def delivery_changes(self, offset: int) -> tuple[list[DeliveryChange], int]:
        """No event tells of a compaction or a rewind, so only this does."""
        found, end = self.rows_after(offset, _DELIVERY_NEEDLES)
        changes: list[DeliveryChange] = []
        is_erased = False
        for start, row in found:
            if _hook_text(row):
                changes.append(Arrived(_hook_text(row), start))
            if human_words(row):
                # Whatever is still missing went to a subagent, whose calls look like its parent's.
                changes.append(Dropped())
            is_erased = is_erased or bool(removed_ids(row) or row.text("$rewindTo"))
        if is_erased:
            changes.append(Erased(0, kept=self._guidance_held()))
        return changes, end

    def _guidance_held(self) -> str:
        held: dict[str, str] = {}
        for _, row in self.rows_after(0, _DELIVERY_NEEDLES)[0]:
            if row.text("type") == "user":
                held[row.text("id")] = _hook_text(row)
            gone = removed_ids(row)
            if row.text("$rewindTo") in held.keys() - {""}:
                ids = list(held)
                gone = ids[ids.index(row.text("$rewindTo")) :]
            for gone_id in gone:
                held.pop(gone_id, None)
        return "\n".join(held.values())


def human_words(row: Payload) -> str:
    if row.text("type") != "user" or _text(row).startswith("<session_context>"):
        return ""
    return own_words(_text(row))


def removed_ids(row: Payload) -> list[str]:
    ids = row.part("$patch").fields.get("removeIds")
    if not isinstance(ids, list):
        return []
    return [str(message_id) for message_id in ids]


def _text(row: Payload) -> str:
    parts = (part.text("text") for part in row.parts("content"))
    return (row.text("content") or "\n\n".join(filter(None, parts))).strip()


def _hook_text(row: Payload) -> str:
    if row.text("type") != "user":
        return ""
    results = (part.part("functionResponse").part("response") for part in row.parts("content"))
    texts = [_text(row), *(result.text("output") + result.text("error") for result in results)]
    injected = "".join(text.partition(_HOOK_TAG)[2] for text in texts)
    return injected.replace("&lt;", "<").replace("&gt;", ">")


_HOOK_NAME = "ways-runtime"


class Gemini(SettingsHost):
    title = "Gemini CLI"
    program = "gemini"
    reads_outside = False
    # A command's output and our text together lose their middle past about 40,000.
    limit = SizeLimit(20_000)
    event_names = tuple(ACTIONS)
    timeout = 1000 * TIMEOUT_SECONDS
    may_have_comments = True
    project_file = ".gemini/settings.json"
    prompt_event = "BeforeAgent"
    skill_tool = "activate_skill"
    instructions = Instructions(("GEMINI.md",), importing=(".md",), nested_on=("read", "edit"))

    def refusal(self, event: Event, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        return read_event(Payload.parse(payload), environment)

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        return saved_events(transcript, GeminiTranscript, SavedActions())

    def user_file(self, site: Site) -> Path:
        return site.places.gemini / "settings.json"

    def handler(self, command: str) -> Json:
        return {"name": _HOOK_NAME, **super().handler(command)}

    def obstacles(self, site: Site, file: HookFile) -> list[str]:
        found, switches = [], Payload(file.content).part("hooksConfig")
        if switches.fields.get("enabled") is False:
            cause = f"{self.path(site)} turns `hooksConfig.enabled` off"
            found.append(f"{cause}, so nothing will fire; remove it")
        if any(name == _HOOK_NAME or MARK in name for name in switches.texts("disabled")):
            cause = f"{self.path(site)} lists our hook in `hooksConfig.disabled`"
            found.append(f"{cause}, so nothing will fire; remove it there")
        distrust = _distrust(site, site.project) if site.project else ""
        if distrust == _DO_NOT_TRUST or (distrust and file.own_hooks()):
            cause = f"Gemini CLI does not trust {site.project}, so no hook runs there"
            found.append(f"{cause}; start `gemini` in it, and trust the folder")
        return found

    def skill_roots(self, places: Places, folder: Path) -> Sequence[Root]:
        users = (user_skills(".agents"), user_skills(".gemini", places.gemini))
        extensions = [
            skills_in("plugin", manifest.with_name("skills"), f"plugin:{manifest.parent.name}")
            for manifest in sorted(places.gemini.glob("extensions/*/gemini-extension.json"))
        ]
        return [*project_skills(folder, ".agents", ".gemini"), *users, *extensions]

    def skill_settings(self, places: Places, folder: Path) -> Sequence[Path]:
        return [*self._settings_files(places, folder), places.gemini / "extensions"]

    def skill_folders(self, folders: Sequence[str]) -> Sequence[str]:
        return folders[-1:]

    def skill_name(self, way: Way) -> str:
        return super().skill_name(way) if way.file.count("/") <= 1 else ""

    def switches_off(self, places: Places, folder: Path) -> Callable[[Way], bool]:
        layers = map(Payload.of_file, self._settings_files(places, folder))
        names = {n.casefold() for layer in layers for n in layer.part("skills").texts("disabled")}
        return lambda way: bool(way.skill_names & names)

    def own_command(self, site: Site) -> Path:
        return self.path(site).with_name("commands") / "ways.toml"

    def _settings_files(self, places: Places, folder: Path) -> list[Path]:
        return [places.gemini / "settings.json", folder / self.project_file]


_DO_NOT_TRUST = "DO_NOT_TRUST"


def _distrust(site: Site, project: Path) -> str:
    """Empty if the folder is trusted. The rule of the nearest folder decides."""
    security = Payload.of_file(site.places.gemini / "settings.json").part("security")
    is_asked = security.part("folderTrust").fields.get("enabled") is not False
    if not is_asked or site.environment.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return ""
    rules = Payload.of_file(site.places.gemini / "trustedFolders.json").fields
    by_folder = {
        Path(folder).parent if rule == "TRUST_PARENT" else Path(folder): rule
        for folder, rule in rules.items()
    }
    nearest = next((by_folder[f] for f in (project, *project.parents) if f in by_folder), "unasked")
    return "" if str(nearest).startswith("TRUST_") else str(nearest)
