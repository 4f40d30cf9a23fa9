from support.claude import assistant_row
from support.files import write, write_rows
from support.programs import ways, ways_json


def said(text):
    return {"type": "user", "message": {"content": text}}


def ran(command):
    call = {"type": "tool_use", "name": "Bash", "input": {"command": command}}
    return {"type": "assistant", "message": {"content": [call]}}


def test_it_shows_what_would_have_been_injected_and_touches_nothing(claude, user, tmp_path):
    way = user.write_way("t/a", "pattern: alpha\nrefire: 0.1\nmacro: append")
    write(way.with_name("macro.sh"), "touch ran")
    user.write_way("t/b", "commands: ^make")
    transcript = write_rows(
        tmp_path / "saved.jsonl",
        said("alpha"),
        assistant_row("Looking.", 1000),
        ran("cd x && make"),
        said("alpha again, too soon"),
        assistant_row("Done.", 50_000),
        said("<system-reminder>alpha</system-reminder>"),
        ran("make") | {"isSidechain": True},
        said("alpha, much later"),
        {"type": "system", "subtype": "compact_boundary"},
        ran("make"),
    )
    with transcript.open("a") as file:
        file.write('{"half a row')
    replayed = ways_json("replay", transcript)
    shown = [
        (injection["line"], injection["shown"][0]["way"]) for injection in replayed["injections"]
    ]
    assert shown == [(1, "t/a"), (3, "t/b"), (8, "t/a"), (10, "t/b")]
    assert replayed["by_way"]["t/a"] == {"times": 2, "characters": 14}
    assert replayed["by_kind"]["prompt"] == {"events": 3, "injected_on": 2, "characters": 14}
    assert "cd x && make" in ways("replay", transcript).stdout
    assert not user.store.exists()
    assert not (user.project / "ran").exists()


def test_a_file_that_is_no_transcript_is_named(bundle, tmp_path):
    printed = ways("replay", write(tmp_path / "notes.txt", "hello\n"), status=1).stderr
    assert "notes.txt holds no conversation" in printed
