"""The hook's time as the bundle grows."""

import json
import random
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import yaml

from benchmarks import hooks
from benchmarks.harness import BUNDLE, REPOSITORY, Rows, Timing, installed, interleaved
from ways_runtime.bundle.manifest import Manifest
from ways_runtime.bundle.numbers import RULE

SIZES = (100, 1000, 10_000)
_EXAMPLES = 16
_TUNED = "data/interim/encoders/tuned-en"
_STAGES = ("parse", "embed en", "calibrate en", "assemble")


def library_size(scratch: Path) -> Rows:
    return _compared(scratch, SIZES, fitted=False)


def with_examples(scratch: Path) -> Rows:
    return _compared(scratch, SIZES[:2], fitted=True)


def _compared(scratch: Path, sizes: Sequence[int], *, fitted: bool) -> Rows:
    config = "" if fitted else hooks.REFERENCE
    names = (*hooks.SCORED, "File edit")
    with ExitStack() as stack:
        actions = {}
        for size in sizes:
            bundle = _build(scratch / f"build-{size}", size, fitted=fitted)
            installation = stack.enter_context(installed(scratch / str(size), config, bundle))
            for name in names:
                actions[f"{name} {size}"] = hooks.action(installation, hooks.CASES[name], "")
        times = {
            name: Timing.of(measured).p50 for name, measured in interleaved(actions, 100).items()
        }
    yield ["Case", *(f"{size:,} ways, p50 (ms)" for size in sizes)]
    for name in names:
        by_size = [times[f"{name} {size}"] for size in sizes]
        yield [name, *(f"{time:.1f} ({time / by_size[0]:.2f}×)" for time in by_size)]


def _build(folder: Path, size: int, *, fitted: bool) -> Path:
    """The starter library, filled up with ways on other subjects, on the English lane."""
    for part in ("data/ways", "data/probes", "data/interim/encoders/en"):
        shutil.copytree(REPOSITORY / part, folder / part)
    params = yaml.safe_load((REPOSITORY / "params.yaml").read_text())
    del params["lanes"]["multi"]
    (folder / "params.yaml").write_text(yaml.safe_dump(params))
    starter = json.loads((BUNDLE / "embed-manifest.json").read_text())["counts"]["ways"]
    write_filler(folder / "data" / "ways", size - starter, _EXAMPLES if fitted else 0)
    if fitted:
        shutil.copytree(REPOSITORY / _TUNED, folder / _TUNED)
    for stage in _STAGES:
        command = ["ways-pipeline", "stage", *stage.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    candidate = folder / "data" / "interim" / "candidate"
    if fitted:
        shutil.copy(BUNDLE / RULE, candidate)
        Manifest.read(candidate).write(candidate)
    return candidate


def write_filler(root: Path, count: int, examples: int, *, own_bodies: bool = False) -> None:
    """Each has an alias of its own, and regexes about as often as the starter's ways do."""
    known = json.loads((BUNDLE / "en" / "tokenizer.json").read_text())["model"]["vocab"]
    words = [word for word in known if word.isascii() and word.isalpha() and len(word) > 5]
    chooser = random.Random(0)
    body = (REPOSITORY / "data/ways/code/time/time.md").read_text().split("---\n", 2)[2]
    for index in range(count):
        vocabulary = chooser.sample(words, 16)
        keys = {"description": " ".join(vocabulary[:6]), "vocabulary": " ".join(vocabulary[6:])}
        if index % 2 == 0:
            keys["pattern"] = (
                rf"\b{vocabulary[0]} (the )?{vocabulary[1]}s?\b|{vocabulary[2]}.?{vocabulary[3]}"
            )
        if index % 3 == 0:
            keys["commands"] = rf"^{vocabulary[4]}ctl (apply|{vocabulary[5]})\b"
        if index % 4 == 0:
            keys["files"] = rf"(^|/){vocabulary[6]}\.(ya?ml|json)$"
        path = root / f"filler{index // 100}" / f"way{index}" / "way.md"
        path.parent.mkdir(parents=True)
        frontmatter = "".join(f"{key}: {value}\n" for key, value in keys.items())
        text = body.replace("\n\n", f"\n\n{vocabulary[0]}: ") if own_bodies else body
        path.write_text(f"---\n{frontmatter}---\n{text}")
        prompts = (" ".join(chooser.sample(vocabulary, 6)) for _ in range(examples))
        rows = "".join(json.dumps({"prompt": prompt}) + "\n" for prompt in prompts)
        path.with_name("way.examples.jsonl").write_text(rows)
