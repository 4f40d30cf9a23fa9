"""What a program can see of a release. `tests/released/seen-N.json` is what each one showed."""

import json
import os
import shutil
from pathlib import Path

from support.files import edit_manifest, write_rows
from support.programs import ways, ways_json
from ways_runtime.bundle.manifest import file_hash
from ways_runtime.install.choices import Choices
from ways_runtime.install.completion import complete
from ways_runtime.install.sources import checked_bundle

FIXTURES = Path(__file__).parents[1] / "released"
SESSION = "first-release"
PROMPTS = [
    {"prompt": "the checkout test passes and fails at random on CI"},
    {"prompt": "write the commit message for this change"},
    {"prompt": "The suite is flaky. Then squash my last three commits into one."},
    {"prompt": "yes, go ahead", "response": "Shall I add an index for that slow query?"},
    {"prompt": "thanks, that is all for today"},
    {"prompt": "the committee meets on friday"},
    {"prompt": "Diese Abfrage ist sehr langsam, brauchen wir einen Index?"},
    {"prompt": "テストが時々失敗します"},
]


def unpack_bundle(release, folder, encoders_from):
    """The encoders are too large to keep. A thin bundle makes its own, and format 1 borrows."""
    archive = FIXTURES / f"bundle-{release}.tar.gz"
    if release > 1:
        with checked_bundle(archive) as thin:
            complete(thin, folder, Choices({}, localized=False, notes=[]), None, print)
        return folder
    shutil.unpack_archive(archive, folder)
    hashes = {}
    for lane in ("en", "multi"):
        for name in ("encoder.onnx", "encoder.weights", "tokenizer.json"):
            shutil.copy(encoders_from / lane / name, folder / lane / name)
            hashes[f"{lane}/{name}"] = file_hash(folder / lane / name)
    edit_manifest(folder, lambda manifest: manifest["files"].update(hashes))
    return folder


def decisions(scratch):
    """Under the reference rule, in each language that the bundle can read."""
    batch = write_rows(scratch / "prompts.jsonl", *PROMPTS)
    numbers = ("outcome", "channel", "probability", "peak", "share", "confirm", "threshold")
    seen = {}
    for language in ("en", "de") if Path(os.environ["WAYS_BUNDLE"], "multi").exists() else ["en"]:
        options = ("--rule", "reference", "--language", language, "--json")
        lines = ways("match", "--batch", batch, *options).stdout.splitlines()
        for row, decision in zip(PROMPTS, map(json.loads, lines), strict=True):
            closest = decision["candidates"][0]
            seen[f"reference, {language}: {row['prompt']}"] = {
                "fired": " ".join(decision["fired"]),
                "tier": decision["tier"],
                **{key: closest[key] for key in numbers},
            }
    return seen


def history():
    return {
        command: ways_json("introspect", command, "--session", SESSION)
        for command in ("fires", "dump", "audit")
    }


def holds(now, before):
    """Whether JSON output says all that it did before. It may have gained keys."""
    if isinstance(before, dict):
        return all(key in now and holds(now[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before
