"""Whether Codex will run our hooks. It skips untrusted ones in silence.

Trust is the user's to give, so this only reads it.
"""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from ways_runtime.hosts.shared.hook_file import Hook, HookFile
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.shared.their_files import read_exactly


def reasons_to_skip(
    file: HookFile, path: Path, config_path: Path, project: Path | None
) -> Iterator[str]:
    try:
        config = Payload(tomllib.loads((read_exactly(config_path) or "").removeprefix("\ufeff")))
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
    projects = config.part("projects")
    folders = (project, *project.parents)
    return any(projects.part(str(own)).text("trust_level") == "trusted" for own in folders)


def _hash(file: HookFile, hook: Hook) -> str:
    """As Codex computes it. A test compares the two."""
    group = file.content["hooks"][hook.event][hook.group]
    handler = {"async": False, **group["hooks"][hook.place]}
    identity = {**group, "event_name": _snake_case(hook.event), "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
