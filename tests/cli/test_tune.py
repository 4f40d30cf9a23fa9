from support.files import BAKING, write_rows
from support.programs import ways, ways_json

BIKES = "description: repairing a bicycle\nvocabulary: bicycle bike chain tyre puncture brakes"


def test_a_wrong_translation_is_flagged_with_the_way_that_it_resembles(bundle, built_bundle, user):
    user.write_way("bread", BAKING)
    user.write_way("bikes", BIKES)
    write_rows(
        user.ways / "bread/bread.locales.jsonl",
        {"lang": "de", "description": "Sauerteigbrot zu Hause backen", "vocabulary": "Brot Teig"},
        {"lang": "fr", "description": "réparer un vélo", "vocabulary": "chaîne pneu freins"},
    )
    wrong, right = ways_json("tune", "locale", "--ways", user.ways)["aliases"]
    assert (wrong["lang"], wrong["confused_with"]) == ("fr", "bikes")
    assert wrong["flags"] == ["fidelity", "discrimination"]
    assert (right["lang"], right["flags"]) == ("de", [])
    assert "1 of 2 aliases" in ways("tune", "locale", "--ways", user.ways).stdout


def test_with_no_aliases_it_says_where_they_go(bundle, built_bundle, user):
    user.write_way("bread", BAKING)
    assert ".locales.jsonl" in ways("tune", "locale", "--ways", user.ways).stdout
