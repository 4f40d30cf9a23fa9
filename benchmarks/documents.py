"""A repository with 2 MB of documents: the first call, a warm one, an edit, and memory."""

import random
import re
import subprocess
from functools import partial
from pathlib import Path

from benchmarks.harness import REPOSITORY, Rows, Timing, installed, interleaved, until
from benchmarks.hooks import CASES, ROUNDS, action

_BYTES = 2_000_000
_PRACTICE = REPOSITORY / "pipeline/ways_pipeline/practice_repositories"
_NEEDLE = "# Rotating {0}\n\nAlways rotate the {0} signing keys with `just rotate-{0}`.\n"
_ASKING = "rotate the {} signing keys"


def write_documents(project: Path) -> None:
    """Copies of the practice documents, in which no two paragraphs are the same."""
    texts = [path.read_text() for path in sorted(_PRACTICE.rglob("*.md"))]
    chooser, size, number = random.Random(0), 0, 0
    subprocess.run(["git", "init", "--quiet", project], check=True)
    while size < _BYTES:
        text = re.sub(
            r"(?m)(?<=\w)\.$", lambda _: f" {chooser.randrange(10**6)}.", texts[number % len(texts)]
        )
        path = project / f"docs/development/part{number // 20}/page{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        size, number = size + path.write_text(text), number + 1
    (project / "docs/development/keys.md").write_text(_NEEDLE.format("quokka"))


def large_repository(scratch: Path) -> Rows:
    yield ["Case", "Measured"]
    with installed(scratch / "none") as bare, installed(scratch / "large") as large:
        write_documents(large.project)

        def finds(word: str) -> bool:
            return (
                "development/keys.md" in (reply := large.reply_to_prompt(_ASKING.format(word)))
                and word in reply
            )

        yield ["From the first call until words match", f"{until(lambda: finds('quokka')):.1f} s"]
        resident = large.resident()
        seconds = until(lambda: resident.cpu_percent(2) < 20)
        yield ["From then until all is embedded", f"{seconds:.0f} s"]
        case = CASES["One-sentence prompt"]
        calls = {"none": action(bare, case, ""), "large": action(large, case, "")}
        without, warm = (Timing.of(times).p50 for times in interleaved(calls, ROUNDS).values())
        yield ["A warm call", f"{warm:.1f} ms, {warm / without:.2f}× that with no documents"]
        edits = []
        for word in ("numbat", "wombat", "dunnart", "bilby", "potoroo"):
            (large.project / "docs/development/keys.md").write_text(_NEEDLE.format(word))
            edits.append(until(partial(finds, word)))
        yield ["The slowest of five edits, until it is live", f"{max(edits):.1f} s"]
        yield ["The resident's memory", f"{resident.memory_info().rss / 1e6:.0f} MB"]
