"""`ways new`."""

import os
import re
from pathlib import Path

import click

from ways_runtime import repository
from ways_runtime.cli.opening import nearest_library
from ways_runtime.cli.output import confirm, say, yes_option
from ways_runtime.hosts.their_files import in_project
from ways_runtime.library.walk import is_passed_over
from ways_runtime.library.way import EXAMPLES, GOLDEN, Way
from ways_runtime.places import Places
from ways_runtime.problems import Problems, WaysError
from ways_runtime.project import current_project
from ways_runtime.roots import user_root
from ways_runtime.setting_files import layered_settings
from ways_runtime.workspace import named_bundle, open_workspace

_SEGMENT = re.compile(r"\w[\w.-]*")
_WAY = """\
---
description: {description}
vocabulary: {vocabulary}
---
# {title}

This applies to {description}.
"""
_EXAMPLES = """\
# Prompts to learn from, one a line. Eight or more help most; let half only describe a symptom.
# {"prompt": "one that should bring this way"}
# {"prompt": "one that should not", "fires": false}
"""
_GOLDEN = """\
# Prompts that must bring this way, which `ways check` tests. Word them unlike the examples.
# {"prompt": "one that must bring this way"}
"""


@click.command()
@click.argument("way_id", metavar="ID")
@click.option("--description", metavar="TEXT", help="When it applies, in one line.")
@click.option("--vocabulary", metavar="WORDS", help="Words that people type about it.")
@click.option("--user", "for_user", is_flag=True, help="Among your own ways, for every project.")
@yes_option
def new(
    way_id: str, description: str | None, vocabulary: str | None, for_user: bool, yes: bool
) -> None:
    """Start a way, such as `billing/invoices`, in this library or else in this project."""
    segments = way_id.replace("\\", "/").strip("/").split("/")
    if not all(
        _SEGMENT.fullmatch(segment) and not is_passed_over(segment.lower()) for segment in segments
    ):
        raise WaysError(f"`{way_id}` cannot be a way's id; write one like `billing/invoices`")
    folder, name = _root(for_user).joinpath(*segments), segments[-1]
    if not (for_user or repository.WAYS.is_dir()):
        top = current_project(os.environ).top
        for suffix in (".md", EXAMPLES, GOLDEN):
            in_project(top, str(folder.relative_to(top) / f"{name}{suffix}"))
    if any(folder.glob("*.md")):
        raise WaysError(f"{folder} already holds a way; edit that, or choose another id")

    way_id = "/".join(segments)
    hidden = _would_hide(way_id, for_user)
    if hidden:
        owner = "the bundle's" if hidden.root.name == "core" else f"the {hidden.root.name}'s"
        say(f"This would hide {owner} way {hidden.id}, and its examples: {hidden.source}")
        if not yes:
            confirm("Make it all the same?")
    words = re.sub(r"[-_.]+", " ", " ".join(segments))
    way = _WAY.format(
        description=" ".join((description or words).split()).rstrip("."),
        vocabulary=" ".join((vocabulary or words).split()),
        title=re.sub(r"[-_.]+", " ", name).capitalize(),
    )
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, text in {".md": way, EXAMPLES: _EXAMPLES, GOLDEN: _GOLDEN}.items():
        path = folder / f"{name}{suffix}"
        if not path.exists():
            path.write_text(text, encoding="utf-8")
    say(f"Made {folder / name}.md, and two files beside it. Next:")
    say("  1. Write the guidance, and make `description` say when it applies.")
    say(f"  2. Add examples with `ways teach {way_id} PROMPT`, or hand your agent its `--brief`.")
    say(f"  3. Put a few other prompts in {name}{GOLDEN}, and run `ways check`.")


def _would_hide(way_id: str, for_user: bool) -> Way | None:
    """A library's repository makes a bundle of its own, so nothing there hides another's way."""
    if repository.WAYS.is_dir() and not for_user:
        return None
    places, project = Places.of(os.environ), current_project(os.environ)
    trees = open_workspace(places, project, named_bundle(os.environ)).library.trees
    weaker = (tree for tree in trees if not (for_user and tree.root.name == "project"))
    return next((way for tree in weaker for way in tree.ways if way.id == way_id), None)


def _root(for_user: bool) -> Path:
    if not for_user:
        return nearest_library()
    places, project = Places.of(os.environ), current_project(os.environ)
    return user_root(places, layered_settings(places, project, None, Problems())).folder
