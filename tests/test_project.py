"""What the project is: subfolders, nested repositories and worktrees, made by real git."""

import pytest

from support.claude import Claude
from support.files import write, write_way
from support.programs import git, ways, ways_json


@pytest.fixture
def repository(claude, user):
    write_way(user.project_ways, "t/billing", "globs: billing/**")
    way = write_way(user.project_ways, "t/where", "pattern: where\nmacro: append")
    write(way.with_name("macro.sh"), "git branch --show-current")
    write_way(user.project_ways, "t/push", "commands: ^git push\naction: pause")
    git("init", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--message", "Start")
    return user.project


@pytest.fixture(params=[".claude/worktrees/fix", "../beside"])
def worktree(request, repository):
    git("worktree", "add", "-b", "fix", request.param)
    return (repository / request.param).resolve()


def started_in(folder, user):
    folder.mkdir(parents=True, exist_ok=True)
    claude = Claude(user, session=folder.name)
    claude.project = folder
    return claude


def test_ways_and_settings_are_layered_from_the_top_down(repository, user):
    web = repository / "apps/web"
    write(repository / ".claude/ways.yaml", "store_prompts: false\nways: {t/where: false}")
    write(web / ".claude/ways.yaml", "store_prompts: true")
    write_way(web / ".claude/ways", "t/pages", "globs: pages/**")
    claude = started_in(web, user)
    assert claude.prompt("where is the zebra").ways == []
    assert not any("prompt" in event for event in user.events("scan"))
    assert claude.edit("billing/tax.py").ways == claude.edit("../../pages/a.tsx").ways == []
    assert claude.edit("pages/a.tsx").ways == ["t/pages"]
    assert claude.edit("../../billing/tax.py").ways == ["t/billing"]


def test_a_project_cannot_undo_the_users_switch(repository, claude, user):
    user.configure("enabled: false")
    write(repository / ".claude/ways.yaml", "enabled: true")
    assert claude.prompt("where").ways == []


def test_a_nested_repository_is_its_own_project_but_stays_private(repository, user):
    write(repository / ".claude/ways.yaml", "store_prompts: false")
    user.configure(f"trusted_projects: [{repository}]")
    claude = started_in(repository / "vendor/theirs", user)
    git("init", cwd=claude.project)
    way = write_way(claude.project / ".claude/ways", "t/theirs", "pattern: where\nmacro: append")
    write(way.with_name("macro.sh"), "echo ran")
    assert claude.prompt("where").context == "[[t/theirs]]"
    assert not any("prompt" in event for event in user.events("scan"))


def test_a_path_in_a_worktree_is_the_projects(worktree, claude):
    assert claude.edit(worktree / "billing/tax.py").ways == ["t/billing"]


def test_a_macro_runs_in_the_worktree_that_the_agent_has_moved_to(worktree, claude, user):
    user.configure(f"trusted_projects: [{user.project}]")
    assert claude.prompt("where", cwd=str(worktree)).context.endswith("fix")


@pytest.mark.processes
def test_a_worktree_has_the_projects_trust_bundle_and_history(worktree, bundle, user, monkeypatch):
    ways("install", bundle, "--project")
    monkeypatch.delenv("WAYS_BUNDLE")
    user.configure(f"trusted_projects: [{user.project}]")
    assert started_in(worktree, user).bash("git push").refusal
    assert ways_json("introspect", "dump")["session"] == worktree.name
    assert ways_json("status", cwd=worktree)["bundle"] == ways_json("status")["bundle"]


def test_a_folder_that_only_claims_to_be_a_worktree_is_not_trusted(worktree, user, tmp_path):
    user.configure(f"trusted_projects: [{user.project}]")
    claude = started_in(tmp_path / "impostor", user)
    write(claude.project / ".git", (worktree / ".git").read_text())
    write_way(claude.project / ".claude/ways", "t/push", "commands: ^git push\naction: pause")
    reply = claude.bash("git push")
    assert (reply.ways, reply.refusal) == (["t/push"], "")
