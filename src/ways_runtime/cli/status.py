"""`ways status`."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from ways_runtime.cli.install import print_switch
from ways_runtime.cli.output import json_option, print_json, print_table, say
from ways_runtime.embedding.encoder import STOCK_LANE
from ways_runtime.install.status import gather_status, how_to_read

Json = Mapping[str, Any]
_NAMES_SHOWN = 4


@click.command()
@click.option(
    "--all", "show_all", is_flag=True, help="Also list default settings, and every file left out."
)
@json_option
def status(show_all: bool, as_json: bool) -> None:
    """Say what works in this project, and how to mend the rest. Exit 1 if any is broken."""
    found = gather_status(os.environ)
    if as_json:
        print_json(found)
    else:
        _print(found, show_all)
    if found["broken"]:
        raise SystemExit(1)


def _print(found: Json, show_all: bool) -> None:
    warnings = [problem for problem in found["problems"] if problem not in found["broken"]]
    errors = [f"{error['at']}  {error['message']}" for error in found["recent_errors"]]
    if not found["problems"]:
        say("Nothing needs mending.\n", bold=True)
    lists = {"Broken": found["broken"], "To mend": warnings, "Recent errors": errors}
    for heading, lines in lists.items():
        if lines:
            say(heading, bold=True)
            say("".join(f"  - {line}\n" for line in lines))
    for label, text in (*_summary(found), *_guidance(found, show_all)):
        say(f"{label:<11}{text}")
    rows = [
        (key, _spelled(setting["value"]), setting["source"])
        for key, setting in found["settings"].items()
        if show_all or not setting["is_default"]
    ]
    say()
    if rows:
        print_table(["setting", "value", "from"], rows)
    if not show_all:
        say("Settings that are not listed are at their defaults; --all lists them.")
    if found["not_read"]:
        read = found["settings"]["read"]
        file = found["config"] if read["source"] == "default" else read["source"]
        say(how_to_read(found["not_read"], read["value"], file))
    print_switch(found["agent_ways"])


def _summary(found: Json) -> Iterator[tuple[str, str]]:
    bundle, gate, pids = found["bundle"], found["gate"], found["resident"]["pids"]
    yield (
        "bundle",
        f"{bundle['id']} at {bundle['folder']}" if bundle else "none: only regexes match",
    )
    for name, lane in (bundle["lanes"] if bundle else {}).items():
        yield f"lane {name}", f"{lane['model']}: {_calibration(name, lane)}"
    yield "rule", found["fire_rule"]
    for name, host in found["hosts"].items():
        yield "hooks", f"{name}: {', '.join(host['files'])}"
    if not found["hosts"]:
        yield "hooks", "not installed"
    for name in found["hosts_without_hooks"]:
        yield "also here", f"{name}; `ways install --host {name}` serves it"
    running = f"running, pid {', '.join(map(str, pids))}"
    yield "resident", running if pids else "not running; a hook call starts it"
    if gate["mode"] == "off":
        needs = f"{gate['key_file']} or `gate.engine: claude`"
        yield "gate", f"off; it needs {needs}, and a `gate.mode` other than off"
    else:
        yield "gate", f"{gate['mode']}, asking {gate['model']} at {gate['url']}"
    yield "store", found["store"]


def _guidance(found: Json, show_all: bool) -> Iterator[tuple[str, str]]:
    """What was found, and why any of it is not used."""

    def named(names: Sequence[str]) -> str:
        shown = names if show_all else names[:_NAMES_SHOWN]
        return ", ".join(shown) + f" and {len(names) - len(shown)} more" * (shown != names)

    documents = found["documents"]
    if documents["files"]:
        counts = f"{documents['sections']} section(s) in {len(documents['files'])} file(s)"
        yield "documents", f"{counts}: {named(documents['files'])}"
    for reason, files in _by_reason(documents["left_out"]).items():
        yield "left out", f"{reason}: {named(files)}"
    for host, skills in found["not_offered"].items():
        for reason, ids in _by_reason(skills).items():
            yield "unused", f"in {host}, since {reason}: {named(ids)}"
    if found["copies"]:
        yield "copies", f"these arrive once: {named([copy['source'] for copy in found['copies']])}"
    for root in found["roots"]:
        yield "root", f"{root['name']}: {root['ways']} way(s) in {root['folder']}"
    for way in found["shadowed"]:
        yield "shadowed", f"{way['way']} at {way['source']}"


def _by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return names


def _calibration(name: str, lane: Json) -> str:
    if name in STOCK_LANE:
        return "tuned, for the fitted rule"
    curve = lane["calibration"]
    if not curve:
        return "uncalibrated"
    if curve["auc"] is None:
        quality = "borrowed, with no AUC"
    else:
        quality = f"AUC {curve['auc']:.3f}"
    return f"a {curve['a']:.2f}, b {curve['b']:.2f}, {quality}"


def _spelled(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
