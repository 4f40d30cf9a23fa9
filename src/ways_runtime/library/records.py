"""A way as `ways.json` stores it. Each key is spelled out, so that no rename can change one."""

from collections.abc import Mapping
from typing import Any

from ways_runtime.library.pattern import Pattern
from ways_runtime.library.way import Alias, Check, Example, Root, Skill, StateTrigger, Triggers, Way
from ways_runtime.registry import OWN_FORMAT

Record = Mapping[str, Any]


def way_record(way: Way) -> Record:
    """It holds nothing of the machine that the way was read on."""
    state, check, skill = way.state, way.check, way.skill
    return {
        "id": way.id,
        "file": way.file,
        "description": way.description,
        "vocabulary": way.vocabulary,
        "body": way.body,
        "triggers": _triggers_record(way.triggers),
        "state": state and {"kind": state.kind, "percent": state.percent, "glob": state.glob},
        "refire": way.refire,
        "macro": way.macro,
        "scripts": list(way.scripts),
        "locales": [
            {"lang": alias.lang, "description": alias.description, "vocabulary": alias.vocabulary}
            for alias in way.locales
        ],
        "check": check and _check_record(check),
        "pattern_keep": list(way.pattern_keep),
        "examples": [
            {"prompt": own.prompt, "fires": own.fires, "response": own.response}
            for own in way.examples
        ],
        "exclusions": list(way.exclusions),
        "format": way.format,
        "skill": skill and {"name": skill.name, "description": skill.description},
    }


def way_from(record: Record, root: Root) -> Way:
    """Format 1 lacks each key that is read with a default."""
    state, check, skill = record["state"], record["check"], record.get("skill")
    for name in (record["file"], *record["scripts"]):
        if name.startswith("/") or ".." in name.split("/"):
            raise ValueError(f"{name} lies outside it")
    return Way(
        id=record["id"],
        root=root,
        file=record["file"],
        description=record["description"],
        vocabulary=record["vocabulary"],
        body=record["body"],
        triggers=_triggers_from(record["triggers"]),
        state=state and StateTrigger(state["kind"], state["percent"], state["glob"]),
        refire=record["refire"],
        macro=record["macro"],
        scripts=tuple(record["scripts"]),
        locales=tuple(
            Alias(alias["lang"], alias["description"], alias["vocabulary"])
            for alias in record["locales"]
        ),
        check=check and _check_from(check),
        pattern_keep=tuple(record["pattern_keep"]),
        examples=tuple(
            Example(own["prompt"], own["fires"], own["response"])
            for own in record.get("examples", ())
        ),
        exclusions=tuple(record.get("exclusions", ())),
        format=record.get("format", OWN_FORMAT),
        skill=skill and Skill(skill["name"], skill["description"]),
    )


def _check_record(check: Check) -> Record:
    return {
        "triggers": _triggers_record(check.triggers),
        "threshold": check.threshold,
        "anchor": check.anchor,
        "text": check.text,
    }


def _check_from(record: Record) -> Check:
    triggers = _triggers_from(record["triggers"])
    return Check(triggers, record["threshold"], record["anchor"], record["text"])


def _triggers_record(triggers: Triggers) -> Record:
    return {
        "pattern": _pattern_record(triggers.pattern),
        "strict": triggers.strict,
        "commands": _pattern_record(triggers.commands),
        "files": _pattern_record(triggers.files),
        "globs": _pattern_record(triggers.globs),
        "content": _pattern_record(triggers.content),
        "tools": _pattern_record(triggers.tools),
        "pauses": triggers.pauses,
        "scopes": list(triggers.scopes),
        "when_project": triggers.when_project,
        "when_file_exists": triggers.when_file_exists,
    }


def _triggers_from(record: Record) -> Triggers:
    return Triggers(
        pattern=_pattern_from(record["pattern"]),
        strict=record["strict"],
        commands=_pattern_from(record["commands"]),
        files=_pattern_from(record["files"]),
        globs=_pattern_from(record.get("globs")),
        content=_pattern_from(record.get("content")),
        tools=_pattern_from(record.get("tools")),
        pauses=record.get("pauses", False),
        scopes=tuple(record["scopes"]),
        when_project=record["when_project"],
        when_file_exists=record["when_file_exists"],
    )


def _pattern_record(pattern: Pattern | None) -> Record | None:
    if pattern is None:
        return None
    return {"source": pattern.source, "needles": list(pattern.needles)}


def _pattern_from(record: Record | None) -> Pattern | None:
    if record is None:
        return None
    return Pattern(record["source"], tuple(record["needles"]))
