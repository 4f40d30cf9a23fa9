"""Print docs/starter.md, the catalogue of the starter library. `make repro` runs this."""

from itertools import groupby
from pathlib import Path

from ways_runtime.library.tree import read_tree
from ways_runtime.library.way import Root, Way, tree_order
from ways_runtime.settings import CORE_ID
from ways_runtime.text.safe import plain

WAYS = Path(__file__).parents[1] / "data/ways"
OPENING = """\
# The starter library

`ways install` brings these {count} ways. `ways show ID` prints one, `ways mute ID` switches it off,
and `core_ways: false` leaves them all out. `make repro` writes this page from `data/ways`."""


def row(way: Way) -> str:
    triggers = ["meaning"] * way.embeddable + list(way.triggers.regexes)
    triggers += [way.state.kind] if way.state else []
    link = f"[{way.id}](../data/ways/{way.file})"
    return f"| {link} | {plain(way.description)} | {', '.join([*triggers, *way.scripts])} |"


ways = [way for way in read_tree(Root("core", WAYS)).ways if way.id != CORE_ID]
ways.sort(key=lambda way: tree_order(way.id))
print(OPENING.format(count=len(ways)))
for domain, members in groupby(ways, key=lambda way: way.id.partition("/")[0]):
    print(f"\n## {domain}\n\n| Way | Is about | Triggers and scripts |\n|---|---|---|")
    print("\n".join(map(row, members)))
