"""What a reviewer is given, and DVC as its users know it."""

import json

import pytest

from support.files import write, write_rows
from support.programs import REPOSITORY, git, in_process, run
from ways_pipeline.cli import main as ways_pipeline

CLUNKING = "something clunks whenever I go uphill"


@pytest.fixture
def team(small, monkeypatch):
    """With golden prompts, test turns and the starter's rule, as a team's repository has."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    goldens = {
        "bikes/bikes": ["patch my bicycle tyre", "oil the bike chain", CLUNKING],
        "food/bread/bread": ["bake a sourdough loaf", "how long do I proof the dough"],
    }
    for way, prompts in goldens.items():
        rows = ({"prompt": prompt, "split": "test"} for prompt in prompts)
        write_rows(small.ways / f"{way}.golden.jsonl", *rows)
    with small.params() as params:
        params["gate"] |= {"floors": {}, "floors_by_kind": {}}
        params["fit_rule"]["borrow"] = True
    write(small.folder / ".gitignore", "/data/interim\n/data/bundle\n/data/*.tar.gz\n")
    return small


def commit(repository):
    git("add", "--all", cwd=repository.folder)
    git("commit", "--quiet", "--message", "Build", cwd=repository.folder)


def test_the_summary_tells_a_better_way_from_a_broken_one_and_from_a_new_threshold(team):
    def summary(fails_at=None):
        team.build(fails_at)
        printed = in_process(ways_pipeline, "compare", cwd=team.folder).stdout
        git("stash", "--quiet", "--include-untracked", cwd=team.folder)
        return printed

    git("init", "--quiet", cwd=team.folder)
    team.build()
    commit(team)

    examples = ("it clunks when I go up a hill", "there is a clunk on every uphill stretch")
    write_rows(team.ways / "bikes/bikes.examples.jsonl", *({"prompt": text} for text in examples))
    improved = summary()
    assert "Ways changed: bikes" in improved
    assert f"| better | {CLUNKING} | bikes |" in improved
    assert "Golden prompts that fire bikes: 2 of 3 → 3 of 3" in improved
    assert "refused" not in improved

    write(team.ways / "bikes/bikes.md", "---\ndescription: tax\nvocabulary: vat\n---\nFile it.")
    broken = summary(fails_at="gate")
    assert "This build is refused" in broken
    assert "| way bikes | FAIL |" in broken
    assert "| worse | patch my bicycle tyre |" in broken

    with team.params() as params:
        params["runtime"]["fire_probability"] = 0.35
    tuned = summary()
    assert "probability: None → 0.35" in tuned
    assert "Ways changed" not in tuned


def test_an_experiment_on_a_threshold_and_a_remote_work_as_the_manual_says(team, tmp_path):
    def dvc(*arguments, cwd=team.folder):
        return run("dvc", *arguments, cwd=cwd).stdout

    team.put_under_dvc()
    team.repro()
    dvc("remote", "add", "-d", "team", tmp_path / "remote")
    commit(team)
    dvc("push")
    git("clone", "--quiet", team.folder, tmp_path / "clone")
    dvc("pull", cwd=tmp_path / "clone")
    assert "Running stage" not in dvc("repro", cwd=tmp_path / "clone")
    pulled = (tmp_path / "clone/data/bundle/embed-manifest.json").read_text()
    assert json.loads(pulled) == team.manifest

    dvc("exp", "run", "--name", "lenient", "-S", "runtime.fire_probability=0.0001")
    shown = dvc("exp", "show", "--only-changed", "--csv")
    assert "lenient" in shown
    assert {"runtime.fire_probability", "precision"} <= set(shown.splitlines()[0].split(","))
    dvc("plots", "diff", "--out", tmp_path / "plots")
    assert "default rule" in (tmp_path / "plots/index.html").read_text()


def test_the_metrics_fit_a_terminal(built_bundle):
    shown = run("dvc", "metrics", "show", cwd=REPOSITORY).stdout
    assert "f1" in shown
    assert max(map(len, shown.splitlines())) <= 120
