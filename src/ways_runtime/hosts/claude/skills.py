"""Where Claude Code finds skills: the user's, the project's, and those of enabled plugins."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ways_runtime.hosts.loading import project_skills, skills_in, user_skills
from ways_runtime.hosts.payload import Payload
from ways_runtime.library.way import Root
from ways_runtime.places import Places

PLUGIN = "plugin:"
_MANIFEST = ".claude-plugin/plugin.json"


def settings_files(places: Places, folder: Path) -> list[Path]:
    """The list of plugins, and then the settings, weakest first."""
    return [
        places.claude / "plugins/installed_plugins.json",
        places.claude / "settings.json",
        folder / ".claude/settings.json",
        folder / ".claude/settings.local.json",
    ]


def skill_roots(places: Places, folder: Path) -> list[Root]:
    """The user's own skill wins a name from the project's."""
    installed, *settings = map(Payload.of_file, settings_files(places, folder))
    overrides = {k: v for layer in settings for k, v in layer.part("skillOverrides").fields.items()}
    hidden = frozenset(k for k, v in overrides.items() if v in ("off", "user-invocable-only"))
    roots = [user_skills(".claude", places.claude), *project_skills(folder, ".claude")]
    roots += _plugin_roots(places, folder, installed.part("plugins"), settings)
    return [replace(root, left_out=hidden) for root in roots]


def _plugin_roots(
    places: Places, folder: Path, installed: Payload, settings: Sequence[Payload]
) -> Iterator[Root]:
    """A project may enable a plugin, but only the user's own list says where one lies."""
    enabled = {k: v for layer in settings for k, v in layer.part("enabledPlugins").fields.items()}
    for key in filter(enabled.get, installed.fields):
        path = _installed_for(folder, installed.parts(key))
        if not path:
            continue
        listed_as, _, marketplace = key.partition("@")
        entry = _marketplace_entry(places, marketplace, listed_as)
        manifest = Payload.of_file(Path(path, _MANIFEST))
        home = PLUGIN + (manifest.text("name") or listed_as)
        named = [name for source in (manifest, entry) for name in _skill_paths(source)]
        # A plugin that is the whole marketplace has only the skills that its entry names.
        is_marketplace = entry.text("source").strip("./") == "" and _skill_paths(entry)
        for name in dict.fromkeys(named if is_marketplace else ["skills", *named]):
            if not name.startswith(("/", "..")):
                yield skills_in("plugin", Path(path, name), home)


def _installed_for(folder: Path, copies: Sequence[Payload]) -> str:
    """The copy that was installed for this project, or else the user's. Never another project's."""
    for_here = [
        copy
        for copy in copies
        if copy.text("projectPath") and folder.is_relative_to(copy.text("projectPath"))
    ]
    for_all = [copy for copy in copies if not copy.text("projectPath")]
    return next((copy.text("installPath") for copy in (*for_here, *for_all)), "")


def _marketplace_entry(places: Places, marketplace: str, plugin: str) -> Payload:
    known = Payload.of_file(places.claude / "plugins/known_marketplaces.json").part(marketplace)
    if not known.text("installLocation"):
        return Payload({})
    listing = Path(known.text("installLocation"), ".claude-plugin/marketplace.json")
    entries = Payload.of_file(listing).parts("plugins")
    return next((entry for entry in entries if entry.text("name") == plugin), Payload({}))


def _skill_paths(source: Payload) -> list[str]:
    names = (source.text("skills"), *source.texts("skills"))
    return [os.path.normpath(name) for name in names if name]
