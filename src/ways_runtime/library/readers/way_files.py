"""One folder's way file and sidecars, read into a Way."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ways_runtime import values
from ways_runtime.files import Document, Row, read_rows, read_text
from ways_runtime.library import frontmatter
from ways_runtime.library.keys import RETIRED, Keys
from ways_runtime.library.reader import Reader
from ways_runtime.library.way import (
    CHECK,
    GOLDEN,
    LOCALES,
    MACRO,
    POSTCHECK,
    Alias,
    Check,
    Root,
    Way,
    fold_name,
)
from ways_runtime.limits import FILE_BYTES
from ways_runtime.problems import Location, Problems
from ways_runtime.settings import CORE_ID
from ways_runtime.text.safe import well_formed

_DEFAULT_CHECK_THRESHOLD = 2.0
_CHECK_HEADING = re.compile(r"^##[ \t]*(anchor|check)[ \t]*$", re.IGNORECASE | re.MULTILINE)


class WayFiles(Reader):
    one_way_a_folder = True

    def watches(self, name: str) -> bool:
        return name.endswith((".md", LOCALES))

    def could_be_way(self, name: str) -> bool:
        return name.endswith(".md") and not name.endswith(CHECK) and name != CORE_ID

    def read(self, root: Root, files: Mapping[str, Path], problems: Problems) -> list[Way]:
        found = Problems()
        way = _read(root, files, found)
        problems.extend(found)
        if way is None or found.errors:
            return []
        return [way]


def _read(root: Root, files: Mapping[str, Path], problems: Problems) -> Way | None:
    ways = [
        way
        for name, path in files.items()
        if name.endswith(".md") and not name.endswith(CHECK)
        if (way := _way_file(root, path, problems))
    ]
    for extra in ways[1:]:
        cause = f"a second way in the folder of {ways[0].source.name}"
        problems.error(extra.at(), cause, "give it a folder of its own")
    stem = fold_name(ways[0].source.stem) if ways else None
    if not problems.errors:
        _warn_of_orphans(files, stem, problems)
        if not ways:
            _warn_of_namesake(root, files, problems)
    if not ways:
        return None
    locales, check = files.get(f"{stem}{LOCALES}"), files.get(f"{stem}{CHECK}")
    way = replace(
        ways[0],
        locales=_locales(locales, problems) if locales else (),
        scripts=tuple(files[name].name for name in (MACRO, POSTCHECK) if name in files),
    )
    if check:
        return _with_check(way, check, problems)
    return way


def _way_file(root: Root, path: Path, problems: Problems) -> Way | None:
    relative = path.relative_to(root.folder)
    is_core = fold_name(relative.as_posix()) == CORE_ID
    # Notes beside a way are none of our business, whatever their size or encoding.
    if not is_core and not frontmatter.opening(path):
        return None
    text = read_text(path, problems, FILE_BYTES) or ""
    parts = frontmatter.split(text, path, problems)
    if is_core:
        parts = parts or (Document(path), text.strip())
    elif parts and len(relative.parts) == 1:
        cause = "a way's id is its folder, so a file at the top of a root never fires"
        remedy = f"move it to {path.stem}/{path.name}, or name the folder above as the root"
        problems.warn("no folder", Location(path), cause, remedy)
        return None
    if parts is None:
        return None

    document, body = parts
    keys = Keys(document, problems)
    state = keys.state()
    keys.warn_of_unused(threshold_applies="context" in str(document.content.get("trigger")).lower())
    folder = well_formed(unicodedata.normalize("NFC", relative.parent.as_posix()))
    return Way(
        id=CORE_ID if is_core else folder,
        root=root,
        file=relative.as_posix(),
        description=keys.text("description"),
        vocabulary=keys.text("vocabulary"),
        body=body,
        triggers=keys.triggers(),
        state=state,
        refire=keys.refire(),
        sets_refire="refire" in document.content,
        macro=keys.macro(),
        pattern_keep=keys.pattern_keep(),
        places={key: document.at(key) for key in document.lines},
    )


def _warn_of_orphans(files: Mapping[str, Path], stem: str | None, problems: Problems) -> None:
    for name, path in files.items():
        for suffix in (CHECK, LOCALES, GOLDEN):
            if name.endswith(suffix) and name != f"{stem}{suffix}":
                if stem:
                    remedy = f"rename it to {stem}{suffix}"
                else:
                    remedy = "put it beside its way"
                problems.warn("orphan sidecar", Location(path), "no way has this name", remedy)


def _warn_of_namesake(root: Root, files: Mapping[str, Path], problems: Problems) -> None:
    """A file named after its folder was meant to be that folder's way."""
    for name, path in files.items():
        if name == fold_name(f"{path.parent.name}.md") and path.parent != root.folder:
            remedy = "open it with `key: value` lines between two lines of `---`"
            problems.warn("no frontmatter", Location(path), "this file is not a way", remedy)


def _locales(path: Path, problems: Problems) -> tuple[Alias, ...]:
    retired: list[Location] = []

    def alias(row: Row) -> Alias:
        row.refuse_typos(Alias.__dataclass_fields__)
        if row.fields.keys() & {*RETIRED, "threshold"}:
            retired.append(row.at)
        return Alias(
            lang=row.required("lang", values.filled).lower(),
            description=row.required("description", values.filled),
            vocabulary=well_formed(" ".join(row.optional("vocabulary", values.texts, ()))),
        )

    aliases = tuple(read_rows(path, alias, problems, FILE_BYTES))
    if retired:
        cause = f"{len(retired)} row(s) hold a retired key such as `embed_threshold`"
        problems.warn("retired key", retired[0], cause, "remove it")
    return aliases


def _with_check(way: Way, path: Path, problems: Problems) -> Way:
    text = read_text(path, problems, FILE_BYTES)
    if text is None:
        return way
    document, body = frontmatter.split(text, path, problems) or (Document(path), text)
    keys = Keys(document, problems)
    keys.warn_of_unused(threshold_applies=True)
    _, *parts = _CHECK_HEADING.split(body)
    sections = dict(zip(map(str.lower, parts[::2]), map(str.strip, parts[1::2]), strict=True))
    triggers, threshold = keys.triggers(), keys.check_threshold()
    if not sections.get("check"):
        problems.warn("empty check", Location(path), "there is no `## check` section", "add one")
        return way
    if threshold is None:
        threshold = _DEFAULT_CHECK_THRESHOLD
    check = Check(triggers, threshold, sections.get("anchor", ""), sections["check"])
    places = {f"check.{key}": document.at(key) for key in document.lines}
    return replace(way, check=check, places={**way.places, **places})
