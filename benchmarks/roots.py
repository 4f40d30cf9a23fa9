"""Ways that are not in the bundle: many of them, new ones, edited ones and shared ones."""

import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    BUNDLE,
    REPOSITORY,
    Installation,
    Rows,
    Timing,
    installed,
    interleaved,
    until,
    write_transcript,
)
from benchmarks.hooks import BARE_PYTHON, CASES, ROUNDS, SCORED, action, against_floors
from benchmarks.scale import write_filler
from ways_runtime.bundle.manifest import Manifest
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.embedding.encoder import TUNED, OnnxEncoder
from ways_runtime.embedding.vectors import Passages
from ways_runtime.library.tree import read_tree
from ways_runtime.library.way import Root

_PROMPT = CASES["One-sentence prompt"]
_SKILLS = REPOSITORY / "pipeline/ways_pipeline/practice/skills/ways"
_START = {"hook_event_name": "SessionStart"}
_EMBEDDING_ROUNDS = 7


def many_skills(scratch: Path) -> Rows:
    encode = OnnxEncoder(BUNDLE / TUNED).encode
    others = [skill for skill in sorted(_SKILLS.iterdir()) if skill.name != "helm-charts"]
    transcript = write_transcript(scratch / "transcript.jsonl", 50_000)
    with installed(scratch, "read: skills") as installation:
        for number in range(500):
            # One stays alone, since copies would share its prompts between them.
            skill = others[number % len(others)] if number else _SKILLS / "helm-charts"
            copy = installation.project / f".claude/skills/{skill.name}-{number}/SKILL.md"
            shutil.copytree(skill, copy.parent)
            # Exact copies would count as one skill.
            copy.write_text(f"{copy.read_text()}\nThis is version {number}.\n")
        installation.ways("match", "embed them")
        until(lambda: "may apply" in installation.reply_to_prompt("write a helm chart for the api"))
        # So many copies of a few subjects may crowd out the way that would fire.
        actions = {
            name: action(installation, replace(CASES[name], fires=None), transcript)
            for name in SCORED
        }
        actions["python"] = BARE_PYTHON
        for name in SCORED:
            actions[f"encode {name}"] = partial(encode, CASES[name].embeds_when_fitted)
        times = interleaved(actions, ROUNDS)
    yield from against_floors(SCORED, times)


def users_root(scratch: Path) -> Rows:
    yield ["Case", "Measured", "Against"]
    with (
        installed(scratch / "small") as small,
        installed(scratch / "large") as large,
    ):
        for installation, count in ((small, 100), (large, 10_000)):
            write_filler(installation.home / "ways", count, 0)
            installation.ways("match", "embed them")
            installation.reply_to(_START)
        until(partial(_finds_by_meaning, large, "filler99/way9999"))
        calls = {"small": action(small, _PROMPT, ""), "large": action(large, _PROMPT, "")}
        warm, with_many = (Timing.of(measured) for measured in interleaved(calls, ROUNDS).values())
        ratio = with_many.p50 / warm.p50
        yield ["10,000 ways, warm call", f"{with_many.p50:.1f} ms", f"{ratio:.2f}× that with 100"]
        seconds = [_until_an_edit_is_live(large, number) for number in range(10)]
        yield [
            "One edit among 10,000",
            f"{np.median(seconds):.1f} s",
            f"at worst {max(seconds):.1f} s",
        ]
    yield from _new_root(scratch, warm.p50)


def _new_root(scratch: Path, warm: float) -> Rows:
    source = scratch / "new"
    write_filler(source, 1000, 0, own_bodies=True)
    manifest = Manifest.read(BUNDLE)
    ways = read_tree(Root("user", source)).ways
    last = max(ways, key=lambda way: way.id)
    texts = [t for way in ways for t in Passages.of(way, TUNED, manifest.text, profile=True).texts]
    encode_all = partial(OnnxEncoder(BUNDLE / TUNED).encode, list(dict.fromkeys(texts)))

    with installed(scratch / "called") as installation:
        _add_root(installation, source)
        times = interleaved({"call": action(installation, _PROMPT, "")}, ROUNDS, warm_up=0)["call"]
        p95 = Timing.of(times).p95
        against = f"{p95 / warm:.1f} warm calls; the slowest took {times.max():.0f} ms"
        yield ["A call while 1,000 are embedded, p95", f"{p95:.0f} ms", against]

    # A shared machine's speed drifts within minutes, so each round has its own bare time.
    seconds, ratios = [], []
    for number in range(_EMBEDDING_ROUNDS):
        with installed(scratch / f"uncalled-{number}") as installation:
            bare = _seconds(encode_all)
            _add_root(installation, source)
            cache = VectorCache(installation.home / "cache/vectors.sqlite")
            fingerprint = manifest.lanes[TUNED].fingerprint
            took = until(partial(cache.holds, fingerprint, [last.aliases[0].text]))
            took += until(partial(_finds_by_meaning, installation, last.id))
            seconds.append(took)
            ratios.append(took / bare)
    against = f"{np.median(ratios):.2f}× the bare encoder's ({min(ratios):.2f}-{max(ratios):.2f})"
    yield ["1,000 new ways, with no calls", f"{np.median(seconds):.0f} s", against]

    with installed(scratch / "shared") as installation:
        _add_root(installation, source)
        installation.ways("match", "embed them")
        installation.ways("stop")
        sizes = []
        for number in range(10):
            project = scratch / f"project-{number}"
            write_filler(project / ".claude/ways", 1, 0)
            in_project = replace(installation, project=project)
            until(partial(_finds_by_meaning, in_project, last.id))
            sizes.append(installation.resident().memory_info().rss / 1e6)
        against = f"{sizes[-1] / sizes[0]:.2f}× the {sizes[0]:.0f} MB of one"
        yield ["Ten projects on those 1,000", f"{sizes[-1]:.0f} MB", against]


def _add_root(installation: Installation, source: Path) -> None:
    """All at once, under a resident that is already running."""
    installation.reply_to(_START)
    shutil.copytree(source, installation.home / "incoming").rename(installation.home / "ways")


def _until_an_edit_is_live(installation: Installation, number: int) -> float:
    time.sleep(1 + number / 10)
    keys = f"description: edit {number}\nvocabulary: x\npattern: zq{number}\npattern_strict: true"
    text = f"---\n{keys}\n---\nEdited."
    (installation.home / f"ways/filler50/way50{number:02}/way.md").write_text(text)
    return until(lambda: "Edited." in installation.reply_to_prompt(f"zq{number}"))


def _finds_by_meaning(installation: Installation, way: str) -> bool:
    """Its own words, in an order that its regex does not match."""
    lines = (installation.home / "ways" / way / "way.md").read_text().split("\n")
    words = f"{lines[2].partition(':')[2]} {' '.join(reversed(lines[1].split()[1:]))}"
    return "additionalContext" in installation.reply_to_prompt(words)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
