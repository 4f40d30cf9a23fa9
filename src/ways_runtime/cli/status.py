"""`ways status`."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import click

from ways_runtime.bundle.manifest import TUNED
from ways_runtime.cli.install import print_switch
from ways_runtime.cli.output import json_option, print_json, print_table, say
from ways_runtime.install.other_formats import how_to_read
from ways_runtime.install.status import gather_status

Json = Mapping[str, Any]


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say what works in this project, and how to mend the rest. Exit 1 if any is broken."""
    found = gather_status(os.environ)
    if as_json:
        print_json(found)
    else:
        _print(found)
    if found["broken"]:
        raise SystemExit(1)


def _print(found: Json) -> None:
    for label, text in _summary(found):
        say(f"{label:<11}{text}")
    say()
    rows = ((key, _spelled(own["value"]), own["source"]) for key, own in found["settings"].items())
    print_table(["setting", "value", "from"], rows)
    if found["recent_errors"]:
        say("\nRecent errors", bold=True)
    for error in found["recent_errors"]:
        say(f"  {error['at']}  {error['message']}")
    warnings = [problem for problem in found["problems"] if problem not in found["broken"]]
    for heading, problems in {"Broken": found["broken"], "To mend": warnings}.items():
        if problems:
            say(f"\n{heading}", bold=True)
        for problem in problems:
            say(f"  - {problem}")
    if not found["problems"]:
        say("\nNothing needs mending.", bold=True)
    if found["not_read"]:
        say(how_to_read(found["not_read"], found["settings"]["read"]["value"], found["config"]))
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
        yield "gate", f"off; it needs {gate['key_file']}, and a `gate.mode` other than off"
    else:
        yield "gate", f"{gate['mode']}, asking {gate['model']} at {gate['url']}"
    yield "store", found["store"]
    for root in found["roots"]:
        yield "root", f"{root['name']}: {root['ways']} way(s) in {root['folder']}"
    for way in found["shadowed"]:
        yield "shadowed", f"{way['way']} at {way['source']}"


def _calibration(name: str, lane: Json) -> str:
    if name == TUNED:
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
