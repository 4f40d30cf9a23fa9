"""Settings, layered: defaults, then the bundle's, the user's and the project's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ways_runtime import registry, values
from ways_runtime.files import Document
from ways_runtime.problems import InvalidError, Problems, suggest

# No folder can have this id, since a way's id never holds its file's name. No `*` switches it.
CORE_ID = "core.md"
SCOPES = ("agent", "subagent", "teammate")
_PRESETS = {"once": 1.0, "rare": 0.4, "normal": 0.15, "frequent": 0.05}
# Each is a command's first words.
READ_ONLY_COMMANDS = (
    *("ls", "tree", "find", "fd", "pwd", "cd", "stat", "file", "du", "df", "realpath", "basename"),
    *("dirname", "cat", "bat", "head", "tail", "less", "nl", "wc", "diff", "sed", "awk", "grep"),
    *("egrep", "rg", "ag", "sort", "uniq", "cut", "tr", "column", "jq", "echo", "printf", "true"),
    *("test", "[", "sleep", "which", "type", "command -v", "whoami", "uname", "date", "ps", "lsof"),
    *("git status", "git diff", "git log", "git show", "git blame", "git grep", "git ls-files"),
    *("git rev-parse", "git remote -v", "git stash list", "git worktree list", "git branch -a"),
    *("git branch -r", "git branch -v", "git branch -vv", "git branch --show-current"),
)


@dataclass(frozen=True)
class Settings:
    fire_probability: float | None = None
    """None leaves the fitted rule its own thresholds."""
    semantic_fire_probability: float = 0.5
    keyword_floor_probability: float = 0.15
    parent_threshold_multiplier: float = 0.8
    parent_boost_floor: float = 0.30
    near_miss_margin: float = 0.05
    refire_presets: Mapping[str, float] = field(default_factory=lambda: _PRESETS)
    enabled: bool = True
    subagents: bool = True
    core_ways: bool = True
    default_scope: tuple[str, ...] = ("agent",)
    disabled_domains: tuple[str, ...] = ()
    ways: Mapping[str, bool] = field(default_factory=dict)
    language: str = "auto"
    context_window: int | None = None
    bash_semantic: bool = True
    read_only_commands: tuple[str, ...] = READ_ONLY_COMMANDS
    fire_rule: str = registry.DEFAULT_RULE
    read: tuple[str, ...] = (registry.DOCUMENTS, registry.SKILLS)
    docs: tuple[str, ...] = ()
    notices: bool = True
    pause: bool = True
    store_prompts: bool = True

    gate_mode: str = "enforce"
    gate_engine: str = "anthropic"
    gate_choose: bool = True
    gate_model: str | None = None
    gate_base_url: str | None = None
    trusted_projects: tuple[str, ...] = ()
    user_ways: str | None = None
    script_seconds: float = 3.0
    idle_seconds: float = 1800.0
    retention_days: float | None = 30.0
    """None while the user's file cannot be read whole, and then nothing expires."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """For each key that a slip in a file has set to its most careful value, why."""
    sources: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Where each key that is not at its default was last set."""

    @property
    def localized(self) -> bool:
        """Whether a language other than English has been named."""
        return self.language not in ("en", "auto")

    def get(self, key: str) -> Any:
        return getattr(self, _attribute(key))

    def switched_on(self, way: str) -> bool:
        """The first switch wins: the way's own, its document's, the nearest `ancestor/*`."""
        segments = way.casefold().split("/")
        if not self.enabled or segments[0] in self.disabled_domains:
            return False
        if not self.ways or way == CORE_ID:
            return self.ways.get(way, True)
        globs = ["/".join([*segments[:depth], "*"]) for depth in reversed(range(len(segments)))]
        keys = (way.casefold(), way.casefold().partition("#")[0], *globs)
        return next((self.ways[key] for key in keys if key in self.ways), True)

    def overlaid(self, layer: Document, problems: Problems, *, by_user: bool = False) -> "Settings":
        """These settings with the layer's good values on top."""
        settings = self
        for key, value in _entries(layer.content):
            at = layer.at(key)
            if key in _RETIRED:
                remedy = f"use `{_RETIRED[key]}`"
                problems.warn("retired setting", at, f"`{key}` is retired and ignored", remedy)
            elif key not in KEYS:
                remedy = suggest(key, KEYS, "remove it")
                problems.warn("unknown setting", at, f"`{key}` is not a setting", remedy)
            elif key in _USER_ONLY and not by_user:
                cause = f"`{key}` is ignored, since only the user may set it"
                problems.warn("user's setting", at, cause, "move it to your own config.yaml")
            elif value not in ("", "~", "null", None):
                with problems.catching(at, f"`{key}`"):
                    converted = KEYS[key](value)
                    if key in _ONLY_TO_FALSE and converted and not by_user:
                        continue
                    settings = settings.with_value(key, converted, str(at))
            elif key in ("gate.mode", "gate.base_url", "store_prompts", "retention_days"):
                problems.warn("empty setting", at, f"`{key}` has no value", "give it one")
        return settings

    def strictly_overlaid(self, layer: Document, problems: Problems) -> "Settings":
        """For a program's or a pipeline's settings, where nobody would read a warning."""
        found = Problems()
        settings = self.overlaid(layer, found)
        problems.extend(replace(problem, warning=None) for problem in found)
        return settings

    def with_value(self, key: str, value: Any, source: str) -> "Settings":
        if isinstance(value, Mapping):
            value = {**self.get(key), **value}
        return replace(self, **{_attribute(key): value}, sources={**self.sources, key: source})


def scopes(value: object) -> tuple[str, ...]:
    return tuple(values.choice(name, SCOPES) for name in values.names(value))


def _formats(value: object) -> tuple[str, ...]:
    options = [
        registry.DOCUMENTS,
        *(name for name in registry.READERS if name != registry.OWN_FORMAT),
    ]
    names = [name for name in values.names(value) if name.lower() != "none"]
    return tuple(values.choice(name, options) for name in names)


def _globs(value: object) -> tuple[str, ...]:
    """A comma inside braces is the glob's own."""
    return tuple(
        glob for item in values.texts(value) for glob in re.split(r",\s*(?![^{]*\})", item)
    )


def _attribute(key: str) -> str:
    return key.replace(".", "_")


def _entries(content: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        if key.lower() == "gate" and isinstance(value, Mapping):
            yield from ((f"gate.{name.lower()}", inner) for name, inner in value.items())
        else:
            yield key.lower(), value


def _map_of(convert: values.Converter, value: object) -> dict[str, Any]:
    converted = {}
    for key, item in values.mapping(value).items():
        try:
            converted[key.casefold().strip("/")] = convert(item)
        except InvalidError as invalid:
            raise invalid.under(key) from None
    return converted


_SHARED: dict[str, values.Converter] = {
    "fire_probability": values.fraction,
    "semantic_fire_probability": values.fraction,
    "keyword_floor_probability": values.fraction,
    "parent_threshold_multiplier": values.fraction,
    "parent_boost_floor": values.fraction,
    "near_miss_margin": values.fraction,
    "refire_presets": partial(_map_of, values.number),
    "enabled": values.boolean,
    "subagents": values.boolean,
    "core_ways": values.boolean,
    "default_scope": scopes,
    "disabled_domains": lambda value: tuple(map(str.casefold, values.names(value))),
    "ways": partial(_map_of, values.boolean),
    "language": values.language,
    "context_window": partial(values.count, low=1000),
    "bash_semantic": values.boolean,
    "read_only_commands": lambda value: tuple(
        " ".join(command.split()) for command in values.names(value)
    ),
    "fire_rule": partial(values.choice, options=registry.RULES),
    "read": _formats,
    "docs": _globs,
    "notices": values.boolean,
    "pause": values.boolean,
    "store_prompts": values.boolean,
}
# Anyone may turn these off, but only the user can keep them on.
_ONLY_TO_FALSE = ("pause", "store_prompts")

# A cloned repository or a borrowed bundle must not run code, read elsewhere or send prompts away.
_USER_ONLY: dict[str, values.Converter] = {
    "gate.mode": partial(values.choice, options=("enforce", "shadow", "off")),
    "gate.engine": partial(values.choice, options=("anthropic", "openrouter", "openai", "claude")),
    "gate.choose": values.boolean,
    "gate.model": values.text,
    "gate.base_url": values.text,
    "trusted_projects": values.texts,
    "user_ways": values.text,
    "script_seconds": values.positive,
    "idle_seconds": values.positive,
    "retention_days": values.positive,
}

KEYS = _SHARED | _USER_ONLY

_RETIRED = {
    "default_embed_threshold": "semantic_fire_probability",
    "default_multi_embed_threshold": "semantic_fire_probability",
    "keyword_gate_fraction": "keyword_floor_probability",
}
