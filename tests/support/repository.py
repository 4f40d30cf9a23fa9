"""A copy of this repository's stages and parameters, with a library of the test's."""

import json
import os
import shutil
from contextlib import contextmanager

import yaml

from support.files import BAKING, BAKING_BODY, copy_bundle, write_rows, write_way
from support.programs import REPOSITORY, in_process, run
from ways_pipeline.cli import main as ways_pipeline

_PARTS = ("dvc.yaml", "params.yaml", ".dvcignore", ".dvc/config", "data/encoder")
_MADE_ALREADY = ("code", "encoder", "tune_encoder")
_PROMPTS = {
    "food/bread": ["bake a rye loaf", "my dough will not rise", "knead it longer?", "lunch time"],
    "bikes": ["fix a flat tyre", "my bike chain slips", "the brakes squeal", "a ride to work"],
}


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.ways = folder / "data/ways"
        self.probes = folder / "data/probes/calibration_probes.jsonl"
        self.bundle = folder / "data/bundle"

    @classmethod
    def copy(cls, folder, lanes):
        """With no data, but with the exported encoders, which are slow to make again."""
        encoders = [
            f"data/interim/encoders/{kind}{lane}" for lane in lanes for kind in ("", "tuned-")
        ]
        for part in (*_PARTS, *encoders):
            (folder / part).parent.mkdir(parents=True, exist_ok=True)
            copy = copy_bundle if (REPOSITORY / part).is_dir() else shutil.copy
            copy(REPOSITORY / part, folder / part)
        repository = cls(folder)
        with repository.params() as params:
            params["lanes"] = {lane: params["lanes"][lane] for lane in lanes}
            params["fit_sections"]["borrow"] = True
            params["tune_encoder"]["source"] = "borrow"
        return repository

    def put_under_dvc(self):
        """The installed code runs, so a file stands in for it, as in a team's repository."""
        with _editing(self.folder / "dvc.yaml") as pipeline:
            pipeline["stages"]["code"]["deps"] = [".dvcignore"]
        for weights in self.folder.glob("data/interim/encoders/*/encoder.weights"):
            os.replace(shutil.copy(weights, f"{weights}.copy"), weights)  # DVC may write to it.
        run("git", "init", "--quiet", cwd=self.folder)
        run("dvc", "repro", "code", cwd=self.folder)
        run("dvc", "commit", "--force", "encoder", cwd=self.folder)

    def run_stage(self, *arguments, status=0):
        return in_process(ways_pipeline, "stage", *arguments, cwd=self.folder, status=status).output

    def build(self, fails_at=None):
        """Run the stages of dvc.yaml in this process, in order. Returns all that they print."""
        printed = ""
        lanes = yaml.safe_load(self.read("params.yaml"))["lanes"]
        for name, stage in yaml.safe_load(self.read("dvc.yaml"))["stages"].items():
            command = stage.get("do", stage)["cmd"].removeprefix("ways-pipeline stage ")
            for arguments in dict.fromkeys(command.replace("${key}", lane) for lane in lanes):
                if name not in _MADE_ALREADY:
                    printed += self.run_stage(*arguments.split(), status=int(name == fails_at))
            if name == fails_at:
                break
        return printed

    def write_small_library(self):
        write_way(self.ways, "food/bread", BAKING, BAKING_BODY)
        bikes = "description: repairing a bicycle\nvocabulary: bike chain tyre puncture brakes"
        write_way(self.ways, "bikes", bikes, "Patch the tyre, then oil the chain.")
        write_rows(
            self.probes,
            *(
                {"prompt": prompt, "way": way, "label": int(way == topic)}
                for way in _PROMPTS
                for topic, prompts in _PROMPTS.items()
                for prompt in prompts
            ),
        )

    def params(self):
        return _editing(self.folder / "params.yaml")

    def repro(self, status=0, **environment):
        return run("dvc", "repro", cwd=self.folder, status=status, env=os.environ | environment)

    def read(self, name):
        return (self.folder / name).read_text()

    @property
    def manifest(self):
        return json.loads(self.read("data/bundle/embed-manifest.json"))


@contextmanager
def _editing(path):
    content = yaml.safe_load(path.read_text())
    yield content
    path.write_text(yaml.safe_dump(content, sort_keys=False))
