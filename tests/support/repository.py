"""A copy of this repository's stages and parameters, in which the real `dvc repro` runs."""

import json
import os
import shutil
from contextlib import contextmanager

import yaml

from support.files import BAKING, BAKING_BODY, write_rows, write_way
from support.programs import REPOSITORY, run

_PARTS = ("dvc.yaml", "params.yaml", ".dvcignore", ".dvc/config", "data/encoder")
_CODE = ("src/", "pipeline/")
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
        for part in (*_PARTS, *(f"data/interim/encoders/{lane}" for lane in lanes)):
            (folder / part).parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copytree if (REPOSITORY / part).is_dir() else shutil.copy
            copy(REPOSITORY / part, folder / part)
        repository = cls(folder)
        with repository.params() as params:
            params["lanes"] = {lane: params["lanes"][lane] for lane in lanes}
        # The code that runs is the installed one. Listing it would double the time that DVC takes.
        with _editing(folder / "dvc.yaml") as pipeline:
            for stage in pipeline["stages"].values():
                stage = stage.get("do", stage)
                stage["deps"] = [path for path in stage["deps"] if not path.startswith(_CODE)]
        run("git", "init", "--quiet", cwd=folder)
        run("dvc", "commit", "--force", "encoder", cwd=folder)
        return repository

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
