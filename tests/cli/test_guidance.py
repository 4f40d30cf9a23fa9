"""`ways list`, `show`, `mute` and `unmute`."""

import sys

import pytest

from support.claude import Claude
from support.documents import ABOUT_SNAPSHOTS, SNAPSHOTS, write_repository
from support.files import write
from support.programs import run, ways, ways_json

pytestmark = pytest.mark.usefixtures("bundle")
COMMIT = "write the commit message for this change"
LAYOUTS = {
    "empty": ("", "ways:\n  git/commits: false\n"),
    "comments": (
        "# mine\npause: no  # why\n",
        "# mine\npause: no  # why\nways:\n  git/commits: false\n",
    ),
    "block": (
        "ways:\n    # noisy\n    a/b: off # very\n\npause: no\n",
        "ways:\n    # noisy\n    a/b: off # very\n    git/commits: false\n\npause: no\n",
    ),
    "flow": ("ways: {a/b: off} # why\n", "ways: {git/commits: false, a/b: off} # why\n"),
    "BOM and CRLF": ("\ufeffpause: no\r\n", "\ufeffpause: no\r\nways:\r\n  git/commits: false\r\n"),
    "accents": ("# né\nways:\n  é: off\n", "# né\nways:\n  é: off\n  git/commits: false\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_mute_and_unmute_keep_a_files_comments_and_layout(user, layout):
    before, muted = LAYOUTS[layout]
    config = write(user.home / "config.yaml", before)
    ways("mute", "commits")
    assert config.read_bytes().decode() == muted
    ways("unmute", "commits")
    assert config.read_bytes().decode() == before


@pytest.mark.parametrize(
    "text", ["ways:", "ways: ~ # none\n", "ways: {}", "{pause: no}", "ways:\n  Git/Commits: yes"]
)
def test_a_muted_way_stays_away(user, text):
    write(user.home / "config.yaml", text)
    ways("mute", "git/commits")
    assert "commit" not in Claude(user).prompt(COMMIT).notice
    assert [row["id"] for row in ways_json("list") if row["muted"]] == ["git/commits"]


def test_a_file_that_does_not_parse_is_left_alone(user):
    config = write(user.home / "config.yaml", "ways:\n\ta: false\n")
    assert "config.yaml:2" in ways("mute", "commits", status=1).output
    assert config.read_text() == "ways:\n\ta: false\n"


def test_a_family_is_muted_for_the_project_and_one_of_it_unmuted(user):
    ways("mute", "git/*", "--project")
    assert (user.project / ".claude/ways.yaml").read_text() == 'ways:\n  "git/*": false\n'
    assert ways_json("match", COMMIT)["fired"] == []
    ways("unmute", "commits")
    assert ways_json("match", COMMIT)["fired"] == ["git/commits"]


def test_unmute_says_when_the_project_keeps_a_way_off(user):
    ways("mute", "commits", "--project")
    assert "add --project" in ways("unmute", "commits", status=1).output


@pytest.mark.parametrize(
    "what", ["testing.md", "./docs/testing.md", "snapshots", "documents/docs/*"]
)
def test_a_section_or_its_document_can_be_muted(user, what):
    write_repository(user.project)
    assert SNAPSHOTS in ways_json("match", ABOUT_SNAPSHOTS)["fired"]
    ways("mute", what)
    assert SNAPSHOTS not in ways_json("match", ABOUT_SNAPSHOTS)["fired"]
    assert "names no way" not in ways("status").stdout


def test_muting_a_document_leaves_another_projects_of_that_name_alone(user, tmp_path):
    for project in (user.project, tmp_path / "other"):
        write_repository(project)
    ways("mute", "snapshots")
    assert SNAPSHOTS in ways_json("match", ABOUT_SNAPSHOTS, cwd=tmp_path / "other")["fired"]
    assert "names no way" not in ways("status", cwd=tmp_path / "other").stdout
    ways("unmute", "testing.md")
    assert SNAPSHOTS in ways_json("match", ABOUT_SNAPSHOTS)["fired"]


def test_muting_a_family_again_covers_the_one_that_was_unmuted():
    for arguments in (["mute", "git/*"], ["unmute", "commits"], ["mute", "git/*"]):
        ways(*arguments)
    assert all(row["muted"] for row in ways_json("list", "git/"))


def test_muting_and_unmuting_a_family_keeps_the_mutes_that_were_there(user):
    settings = write(user.home / "config.yaml", "ways:\n  git/commits: false # we have our own\n")
    before = settings.read_text()
    for family in ("git/*", "*"):
        ways("mute", family)
        assert "stay off: git/commits" in ways("unmute", family).stdout
        assert settings.read_text() == before


def test_muting_a_parent_or_a_folder_names_the_form_that_covers_all():
    assert "ways mute 'code/testing/*'" in ways("mute", "code/testing").stdout
    assert "or all as 'ops/*'" in ways("mute", "ops", status=1).stderr


def test_a_long_id_in_a_notice_is_one_that_show_takes(user):
    write_repository(user.project)
    deep = (
        user.project
        / "docs/architecture/decisions/of-the-platform-team/0007-generate-the-invoices.md"
    )
    deep.parent.mkdir(parents=True)
    (user.project / "docs/testing.md").rename(deep)
    named = Claude(user).prompt(ABOUT_SNAPSHOTS).notice.split()[2].rstrip(",;")
    assert "golden-refresh" in ways("show", named).stdout


def test_an_unclear_or_wrong_id_gets_suggestions():
    assert "did you mean `git/commits`" in ways("show", "comits", status=1).output
    assert "name one of git/" in ways("mute", "it/", status=1).output


def test_list_names_each_root_and_trigger_and_a_document_once(user):
    write_repository(user.project)
    user.write_way("t/a", "commands: ^make\nglobs: '*.c'")
    [own] = [row for row in ways_json("list") if row["root"] == "user"]
    assert own["triggers"] == ["commands", "globs"]
    assert ways("list").stdout.count("docs/testing.md") == 1
    assert SNAPSHOTS in ways("list", "testing.md").stdout


def test_show_prints_what_the_hook_gives(user):
    write_repository(user.project)
    assert ways("show", SNAPSHOTS).stdout.strip() in Claude(user).prompt(ABOUT_SNAPSHOTS).context


def test_the_shell_completes_ids():
    asking = {
        "_WAYS_COMPLETE": "bash_complete",
        "COMP_WORDS": "ways mute git/co",
        "COMP_CWORD": "2",
    }
    assert "plain,git/commits" in ways(env=asking, prog_name="ways").stdout


@pytest.mark.parametrize("command", [["list"], ["show", "commits"], ["mute", "commits"]])
def test_none_of_them_loads_an_encoder(command):
    program = "from ways_runtime.cli.main import main; main()"
    imported = run(sys.executable, "-X", "importtime", "-c", program, *command).stderr
    assert "ways_runtime.workspace" in imported
    assert "onnxruntime" not in imported
