"""What a program can see of a release. `tests/released/seen.json` is what the first one showed."""

import inspect
import json
import shutil
from dataclasses import fields
from pathlib import Path

import click

import ways_runtime
from support.files import edit_manifest, write_rows
from support.programs import ways, ways_json
from ways_pipeline.cli import main as ways_pipeline
from ways_runtime.bundle.manifest import file_hash
from ways_runtime.cli.main import main as ways_command

FIXTURES = Path(__file__).parents[1] / "released"
SESSION = "first-release"
PROJECT = "/home/user/shop"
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


def unpack_bundle(folder, encoders_from):
    """The encoders are too large to keep, so they come from a bundle of today."""
    shutil.unpack_archive(FIXTURES / "bundle-1.tar.gz", folder)
    hashes = {}
    for lane in ("en", "multi"):
        for name in ("encoder.onnx", "encoder.weights", "tokenizer.json"):
            shutil.copy(encoders_from / lane / name, folder / lane / name)
            hashes[f"{lane}/{name}"] = file_hash(folder / lane / name)
    edit_manifest(folder, lambda manifest: manifest["files"].update(hashes))
    return folder


def decisions(scratch):
    batch = write_rows(scratch / "prompts.jsonl", *PROMPTS)
    numbers = ("outcome", "channel", "probability", "peak", "share", "confirm", "threshold")
    seen = {}
    for rule in ("reference", "fitted"):
        for language in ("en", "de"):
            options = ("--rule", rule, "--language", language, "--json")
            lines = ways("match", "--batch", batch, *options).stdout.splitlines()
            for row, decision in zip(PROMPTS, map(json.loads, lines), strict=True):
                closest = decision["candidates"][0]
                seen[f"{rule}, {language}: {row['prompt']}"] = {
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


def json_keys(scratch):
    turns = write_rows(scratch / "turns.jsonl", {**PROMPTS[0], "expect": ["git/commits"]})
    (scratch / "bad/way").mkdir(parents=True)
    (scratch / "bad/way/way.md").write_text("---\npatern: x\n---\nText.\n")
    outputs = {
        "match": ways_json("match", PROMPTS[0]["prompt"]),
        "evaluate": ways_json("evaluate", turns),
        "lint": ways_json("lint", scratch / "bad"),
        "status": ways_json("status"),
        "tune": ways_json("tune", "locale", "--lang", "de"),
    }
    return sorted(set(_key_paths(outputs, "")))


def _key_paths(value, path):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}/{key}"
            yield from _key_paths(item, f"{path}/{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _key_paths(item, path)


def default_settings():
    return {key: own["value"] for key, own in ways_json("status")["settings"].items()}


def flags():
    return sorted([*_flags(ways_command, "ways"), *_flags(ways_pipeline, "ways-pipeline")])


def _flags(command, name):
    yield name
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield from (f"{name} {option}" for option in parameter.opts)
            for choice in getattr(parameter.type, "choices", ()):
                yield f"{name} {parameter.opts[0]} {choice}"
    for own_name, own in getattr(command, "commands", {}).items():
        yield from _flags(own, f"{name} {own_name}")


def python_api():
    names = [*ways_runtime.__all__]
    for public in (ways_runtime.Matcher, ways_runtime.Decision, ways_runtime.Candidate):
        names += [f"{public.__name__}.{name}" for name in vars(public) if name[0] != "_"]
    for record in (ways_runtime.Decision, ways_runtime.Candidate):
        names += [f"{record.__name__}[{at}].{own.name}" for at, own in enumerate(fields(record))]
    for function in (ways_runtime.Matcher.__init__, ways_runtime.Matcher.match):
        for own in inspect.signature(function).parameters.values():
            names.append(f"{function.__qualname__}({own.name}, {own.kind.name}, {own.default!r})")
    return sorted(names)
