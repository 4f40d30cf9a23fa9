"""The lines that tell the person what happened. The model never gets them."""

from collections.abc import Sequence
from contextlib import suppress

from ways_runtime.embedding.encoder import MULTILINGUAL
from ways_runtime.library.documents.sections import ID_PREFIX
from ways_runtime.text.language import foreign_language
from ways_runtime.text.safe import one_line
from ways_runtime.workspace import Workspace

_MOST_NAMED = 4
_NAME_CHARS = 70


def notice_of(shown: Sequence[str], pointed: Sequence[str] = (), verb: str = "added") -> str:
    """By ids that `ways show` and `ways mute` take. Empty if there are none."""
    named = {verb: shown, "pointed at": pointed}
    parts = [f"{what} {_listed(ids)}" for what, ids in named.items() if ids]
    return f"ways: {'; '.join(parts)}" if parts else ""


def _listed(ids: Sequence[str]) -> str:
    names = [_shortened(way.removeprefix(ID_PREFIX)) for way in ids[:_MOST_NAMED]]
    more = len(ids) - len(names)
    return ", ".join(names) + (f" and {more} more" if more else "")


def _shortened(way: str) -> str:
    """By its leading folders, since the commands take any end of an id."""
    while len(way) > _NAME_CHARS and "/" in way:
        way = way.partition("/")[2]
    return one_line(way)


def language_notice(prompt: str, workspace: Workspace) -> str:
    """How to get the multilingual encoder. It is said once, at the first prompt that needs it."""
    language = lacks_multilingual_lane(workspace) and foreign_language(prompt)
    if language:
        with suppress(OSError), workspace.places.language_seen.open("x") as file:
            file.write(language)
            return f"ways: {language_advice(language)}."
    return ""


def lacks_multilingual_lane(workspace: Workspace) -> bool:
    bundle = workspace.bundle
    return bool(
        bundle and workspace.settings.language == "auto" and MULTILINGUAL not in bundle.lanes
    )


def language_advice(language: str) -> str:
    return f"to match prompts that are not in English, run `ways install --language {language}`"
