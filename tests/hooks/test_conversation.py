"""One whole conversation, through the very command that `ways install` wrote."""

from support.claude import Claude
from support.files import ABOUT_BAKING, BAKING, BAKING_BODY, write
from support.programs import ways, ways_json


def test_a_conversation_from_start_to_compaction(built_bundle, user):
    user.configure()
    user.write_way("", "", "[[core]]", file="core.md")
    user.write_way("t/welcome", "trigger: session-start")
    user.write_way("t/full", "trigger: context-threshold\nthreshold: 50\nrefire: once")
    user.write_way("t/bread", f"{BAKING}\nrefire: 0.1", f"[[t/bread]] {BAKING_BODY}")
    user.write_way(
        "t/bikes",
        "description: repairing a bicycle\nvocabulary: bicycle bike chain tyre puncture brakes",
        "[[t/bikes]] Patch the punctured bicycle tyre, then oil the chain.",
    )
    user.write_way("t/ship", "commands: ^shipit\nmacro: append")
    write(user.ways / "t/ship/macro.sh", 'echo "used $WAYS_CONTEXT_USED"')
    user.write_way("t/recipes", r"files: \.recipe$")
    user.write_way("t/recipes", r"files: \.recipe$", "## check\n[[check]]", "recipes.check.md")
    user.write_way("t/briefing", "pattern: survey\nscope: subagent")
    user.write_way("t/smoke", "refire: once")
    write(user.ways / "t/smoke/postcheck.sh", "grep -q SMOKE")
    user.write_way("t/urgent", "pattern: urgent")
    ways("install", built_bundle)
    claude = Claude(user, user.installed_command())

    def step(reply):
        """What was injected, and the channels that it was logged under."""
        fires = user.events("way_fired", "way_redisclosed", "check_fired")[len(logged) :]
        logged.extend(fires)
        # What is always on is shown first, though it gets its room, and so is logged, last.
        fires.sort(key=lambda fire: fire["trigger_channel"] != "state")
        return list(zip(reply.ways, (fire["trigger_channel"] for fire in fires), strict=True))

    logged = []
    opening = claude.start()
    assert step(opening) == [("core", "state"), ("t/welcome", "state")]
    assert opening.notice == "ways: added core.md, t/welcome"

    assert step(claude.prompt(ABOUT_BAKING)) == [("t/bread", "semantic:fitted")]
    offer = "Two hours. Shall I also explain how to patch the puncture in your bicycle tyre?"
    claude.says(offer, tokens=10_000)
    assert claude.stop(offer).json == {}

    assert step(claude.prompt("yes, go ahead")) == [("t/bikes", "semantic:fitted")]
    claude.says("On it.", tokens=12_000)

    shipping = claude.bash("cd app && shipit --now")
    assert step(shipping) == [("t/ship", "bash")]
    assert shipping.context == "[[t/ship]]\n\nused 12000"
    assert step(claude.tool_ended("all is well")) == []
    assert step(claude.tool_ended("there is SMOKE")) == [("t/smoke", "postcheck")]
    assert step(claude.edit("rye.recipe")) == [("t/recipes", "file"), ("check", "check")]

    assert step(claude.delegate("survey the code")) == []
    assert step(claude.subagent_starts("a1")) == [("t/briefing", "keyword")]
    assert step(claude.bash("shipit", agent_id="a1")) == [("t/ship", "bash")]

    claude.user_types_meanwhile("this is urgent")
    assert step(claude.tool_ended()) == [("t/urgent", "keyword")]
    assert logged[-1]["lane"] == "queued"

    claude.says("Still here.", tokens=20_000)
    assert step(claude.prompt(ABOUT_BAKING)) == []
    claude.says("Much later.", tokens=100_000)
    assert step(claude.prompt(ABOUT_BAKING)) == [
        ("t/full", "state"),
        ("t/bread", "semantic:fitted"),
    ]
    assert logged[-2]["kind"] == "way_redisclosed"

    assert step(claude.start("resume")) == []
    assert step(claude.compact()) == [("core", "state"), ("t/welcome", "state")]
    assert step(claude.prompt(ABOUT_BAKING)) == [("t/bread", "semantic:fitted")]
    assert ways_json("status")["recent_errors"] == []
