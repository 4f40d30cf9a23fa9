"""A small team's repository, with documents and no ways."""

from support.files import write
from support.programs import git

AGENTS = """# Working on Parcelport

[[top]] Run `just verify` before you hand work back. The handbook is in docs/.
"""
TESTING = """# Testing

## Snapshots

Invoice snapshots live in `tests/__golden__`. Never edit one by hand: regenerate the invoice
snapshots with `just golden-refresh`, and read the diff before you commit it.

## Carrier sandboxes

Tests must never call a real carrier. Start the fake carrier with `just carrier-stub`, and set
`CARRIER_URL` to its address.

## Clock

Anything that depends on the date must take a `Clock`, so that tests can freeze time.
"""
RELEASING = """# Releasing

## Cutting a release

Releases leave from the `train` branch on Tuesdays. Tag with `just tag-train`, never with git.

## Rolling back

To roll back production, run `just rewind TAG`, then tell the warehouse team.
"""
ARCHITECTURE = """# Architecture

## Queues

Label printing goes through the `spool` queue. A consumer must be idempotent.

## Money

Amounts are integer cents. Always round with `money.bankers`, at the last step only.

## Addresses

Postal addresses are normalised by the `geo` service, which caches them for a week.
"""
ABOUT_SNAPSHOTS = "the invoice snapshots are stale after my change, regenerate them"
SNAPSHOTS = "documents/docs/testing.md#snapshots"


def write_repository(folder, top_file="AGENTS.md"):
    git("init", "--quiet", folder)
    write(folder / top_file, AGENTS)
    write(folder / "docs/testing.md", TESTING)
    write(folder / "docs/releasing.md", RELEASING)
    write(folder / "docs/architecture.md", ARCHITECTURE)
