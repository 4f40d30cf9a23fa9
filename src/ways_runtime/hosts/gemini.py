"""Gemini CLI: its settings, its payloads and its transcript."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ways_runtime.hosts import event
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.hook_file import HookFile, Json
from ways_runtime.hosts.host import Site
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
        return event.Command(given.text("command"), given.text("description"), folder)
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


# It reports none. This is the window of every Gemini model that it offers.
_WINDOW = 1_048_576
_HOOK_TAG = "<hook_context>"
_DELIVERY_NEEDLES = (b'"user"', b'"removeIds"', b'"$rewindTo"')


class GeminiTranscript(LinesTranscript):
    usage_needles = (b'"tokens"',)
    speech_needles = (b'"gemini"', b'"user"')

    def usage_in(self, row: Payload) -> Usage | None:
        if row.text("type") != "gemini" or not row.part("tokens").fields:
            return None
        return Usage(row.part("tokens").count("input"), window=_WINDOW)

    def prose_in(self, row: Payload) -> str:
        if row.text("type") != "gemini":
            return ""
        return _text(row)

    def is_human_turn(self, row: Payload) -> bool:
        return bool(human_words(row))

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


class Gemini(SettingsHost):
    title = "Gemini CLI"
    program = "gemini"
    # A command's output and our text together lose their middle past about 40,000.
    limit = SizeLimit(20_000)
    event_names = tuple(ACTIONS)
    timeout = 1000 * TIMEOUT_SECONDS
    may_have_comments = True
    project_file = ".gemini/settings.json"
    prompt_event = "BeforeAgent"
    skill_tool = "activate_skill"
    skill_homes = (".gemini", ".agents")

    def refusal(self, event: Event, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        return read_event(Payload.parse(payload), environment)

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        return saved_events(transcript, GeminiTranscript, SavedActions())

    def user_file(self, site: Site) -> Path:
        home = Path(site.environment.get("GEMINI_CLI_HOME") or "~").expanduser()
        return home / ".gemini/settings.json"

    def obstacles(self, site: Site, file: HookFile) -> list[str]:
        if Payload(file.content).part("hooksConfig").fields.get("enabled") is not False:
            return []
        cause = f"{self.path(site)} turns `hooksConfig.enabled` off"
        return [f"{cause}, so nothing will fire; remove it"]
