"""Codex CLI: its payloads, its transcript, and whether it trusts our hooks."""

import hashlib
import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ways_runtime.hosts import event
from ways_runtime.hosts.event import Event
from ways_runtime.hosts.hook_file import Hook, HookFile
from ways_runtime.hosts.host import Site
from ways_runtime.hosts.loading import Instructions, project_skills, user_skills
from ways_runtime.hosts.payload import Payload
from ways_runtime.hosts.protocol import SettingsHost, history_at_start, patch_edit, saved_events
from ways_runtime.hosts.their_files import read_exactly
from ways_runtime.hosts.transcript import LinesTranscript, Usage
from ways_runtime.library.way import Root, Way
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.text.safe import SizeLimit
from ways_runtime.text.said import own_words

# The hosted service encrypts a subagent's task, which leaves only its name to go by.
_CIPHERTEXT = re.compile(r"[\w+/=-]{80,}", re.ASCII)


def read_event(payload: Payload) -> event.Event | None:
    name = payload.text("hook_event_name")
    if name not in ACTIONS:
        return None
    return event.Event(
        action=ACTIONS[name](payload),
        name=name,
        session=payload.text("session_id"),
        folder=payload.text("cwd"),
        transcript=CodexTranscript(payload.text("transcript_path")),
        agent=payload.text("agent_id"),
        tool=payload.text("tool_name"),
    )


def saved_actions(row: Payload) -> Iterator[event.Action]:
    if is_compaction(row):
        yield event.Start("compacted")
    if human_words(row):
        yield event.Stop("")
        yield event.Prompt(human_words(row))
    item = row.part("payload").part("item")
    command = item.fields.get("command")
    if item.text("type") == "CommandExecution" and isinstance(command, list) and command:
        # The last argument of `bash -lc`.
        yield event.Command(Payload({"line": command[-1]}).text("line"))
    elif item.text("type") == "FileChange":
        changes = item.part("changes")
        changes_made = (
            event.Change(path, changes.part(path).text("content")) for path in changes.fields
        )
        yield event.Edit(tuple(changes_made))


def _tool_call(payload: Payload) -> event.ToolCall:
    tool, given = payload.text("tool_name"), payload.part("tool_input")
    if tool == "Bash" and given.text("command"):
        return event.Command(given.text("command"), folder=payload.text("cwd"))
    if tool == "apply_patch":
        return patch_edit(given.text("command"), payload.text("cwd"))
    if tool.endswith("spawn_agent"):
        name, task = given.text("task_name"), given.text("message")
        if _CIPHERTEXT.fullmatch(task):
            task = name.replace("_", " ")
        return event.Task(task, scope="subagent", agent_type="", prompt_id="", key=name)
    return event.OtherTool(tool, given.fields)


def _subagent_start(payload: Payload) -> event.SubagentStart:
    name = CodexTranscript(payload.text("transcript_path")).task_name()
    return event.SubagentStart(agent_type="", prompt_id="", task_key=name)


ACTIONS: dict[str, Callable[[Payload], event.Action]] = {
    "SessionStart": lambda payload: event.Start(history_at_start(payload)),
    "UserPromptSubmit": lambda payload: event.Prompt(own_words(payload.text("prompt"))),
    "PreToolUse": _tool_call,
    "PostToolUse": lambda payload: event.Result(payload.text("tool_name"), payload.raw),
    "SubagentStart": _subagent_start,
    "Stop": lambda payload: event.Stop(payload.text("last_assistant_message")),
}


# Codex gives the project's standing instructions in a message from the user.
_INSTRUCTIONS = ("# AGENTS.md instructions", "<user_instructions>", "<turn_aborted>")


class CodexTranscript(LinesTranscript):
    usage_needles = (b'"token_count"', b'"compacted"')
    speech_needles = (b'"assistant"', b'"user"')

    def usage_in(self, row: Payload) -> Usage | None:
        if is_compaction(row):
            return Usage(0)
        info = row.part("payload").part("info")
        if row.part("payload").text("type") != "token_count" or not info.fields:
            return None
        tokens = info.part("last_token_usage").count("input_tokens")
        return Usage(tokens, window=info.window("model_context_window"))

    def prose_in(self, row: Payload) -> str:
        return _message(row, "assistant")

    def human_words(self, row: Payload) -> str:
        return human_words(row)

    def task_name(self) -> str:
        """Of the subagent whose transcript this is."""
        return self.first_row().part("payload").text("agent_path").rpartition("/")[2]


def is_compaction(row: Payload) -> bool:
    return row.text("type") == "compacted"


def human_words(row: Payload) -> str:
    said = _message(row, "user")
    if said.startswith(_INSTRUCTIONS):
        return ""
    return own_words(said)


def _message(row: Payload, role: str) -> str:
    message = row.part("payload")
    if row.text("type") != "response_item" or message.text("role") != role:
        return ""
    return "\n\n".join(block.text("text") for block in message.parts("content")).strip()


def _config(path: Path) -> Payload:
    return Payload(tomllib.loads((read_exactly(path) or "").removeprefix("\ufeff")))


def reasons_to_skip(
    file: HookFile, path: Path, config_path: Path, project: Path | None
) -> Iterator[str]:
    try:
        config = _config(config_path)
    except tomllib.TOMLDecodeError as error:
        yield f"{config_path} is not valid TOML ({error}), so Codex cannot start; mend it"
        return
    if config.part("features").fields.get("hooks") is False:
        yield f"{config_path} sets `features.hooks = false`, so nothing will fire; remove it"
    if project and not _trusts_project(config, project):
        yield f"Codex runs no hook of an untrusted project; start it in {project}, and trust that"
    states = config.part("hooks").part("state")
    skipped = []
    for hook in file.own_hooks():
        state = states.part(f"{path}:{_snake_case(hook.event)}:{hook.group}:{hook.place}")
        if state.text("trusted_hash") != _hash(file, hook) or state.fields.get("enabled") is False:
            skipped.append(hook)
    if skipped:
        yield (
            f"Codex skips {len(skipped)} hook(s) in {path} until you trust them; start `codex`, "
            "type /hooks, and trust and enable each one that ends in `ways-runtime`"
        )


def _trusts_project(config: Payload, project: Path) -> bool:
    """By the folder itself or its repository. No folder above those counts."""
    projects = config.part("projects")
    tops = (folder for folder in (project, *project.parents) if (folder / ".git").exists())
    levels = (projects.part(str(f)).text("trust_level") for f in (project, next(tops, project)))
    return next(filter(None, levels), "") == "trusted"


def _hash(file: HookFile, hook: Hook) -> str:
    """As Codex computes it. A test compares the two."""
    group = file.content["hooks"][hook.event][hook.group]
    handler = {"async": False, **group["hooks"][hook.place]}
    identity = {**group, "event_name": _snake_case(hook.event), "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()


class Codex(SettingsHost):
    title = "Codex"
    program = "codex"
    # It allows 2,500 tokens of four bytes each, and cuts the middle out of anything longer.
    limit = SizeLimit(10_000, "utf-8")
    event_names = tuple(ACTIONS)
    project_file = ".codex/hooks.json"
    instructions = Instructions(
        ("AGENTS.override.md", "AGENTS.md"), takes_only_the_first=True, most_bytes=32 * 1024
    )

    def read(self, payload: bytes, environment: Mapping[str, str]) -> Event | None:
        return read_event(Payload.parse(payload))

    def saved_events(self, transcript: Path) -> Iterator[tuple[int, Event]]:
        return saved_events(transcript, CodexTranscript, saved_actions)

    def user_file(self, site: Site) -> Path:
        return site.places.codex.resolve() / "hooks.json"

    def skill_roots(self, places: Places, folder: Path) -> Sequence[Root]:
        users = (user_skills(".agents"), user_skills(".codex", places.codex))
        return [*project_skills(folder, ".agents", ".codex"), *users]

    def skill_settings(self, places: Places, folder: Path) -> Sequence[Path]:
        return [places.codex / "config.toml"]

    def skill_name(self, way: Way) -> str:
        """It has no skill tool, and reads the file."""
        return ""

    def switches_off(self, places: Places, folder: Path) -> Callable[[Way], bool]:
        entries = []
        with suppress(WaysError, tomllib.TOMLDecodeError):
            entries = _config(places.codex / "config.toml").part("skills").parts("config")
        off = [entry for entry in entries if entry.fields.get("enabled") is False]
        paths = {
            Path(entry.text("path")).expanduser().resolve() for entry in off if entry.text("path")
        }
        names = {entry.text("name").casefold() for entry in off}
        return lambda way: bool(
            way.skill_names & names or paths & {way.source.resolve(), way.source.resolve().parent}
        )

    def own_command(self, site: Site) -> Path:
        return self.path(site).with_name("skills") / "ways/SKILL.md"

    def obstacles(self, site: Site, file: HookFile) -> list[str]:
        if not file.own_hooks():
            return []
        config = self.user_file(site).with_name("config.toml")
        return list(reasons_to_skip(file, self.path(site), config, site.project))
