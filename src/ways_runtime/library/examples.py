"""Example prompts, which lie beside a way of any format."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ways_runtime import values
from ways_runtime.files import Row, read_rows
from ways_runtime.library.way import EXAMPLES, GOLDEN, Example, Way, sidecar, sidecar_names
from ways_runtime.limits import FILE_BYTES
from ways_runtime.problems import Problems

_KEYS = ("prompt", "fires", "response", "lang")


def examples_file(way_file: Path) -> Path:
    return sidecar(way_file, EXAMPLES)


def read_examples(path: Path, problems: Problems) -> tuple[Example, ...]:
    """A bad row costs only itself."""

    def example(row: Row) -> Example:
        row.refuse_typos(_KEYS)
        return Example(
            prompt=row.required("prompt", values.filled),
            fires=row.optional("fires", values.boolean, True),
            response=row.optional("response", values.filled, ""),
            at=row.at,
        )

    return tuple(read_rows(path, example, problems, FILE_BYTES))


def with_examples(
    ways: Sequence[Way], files: Mapping[str, Path], problems: Problems
) -> tuple[list[Way], list[Path]]:
    """One folder's ways with their examples, and the files of examples that none of them owns."""
    unowned = {name: path for name, path in files.items() if name.endswith(EXAMPLES)}
    completed = []
    for way in ways:
        goldens = map(files.get, sidecar_names(way.source, GOLDEN))
        golden = next(filter(None, goldens), None)
        for name in sidecar_names(way.source, EXAMPLES):
            if name in unowned:
                examples = read_examples(unowned.pop(name), problems)
                way = way.taught(_not_golden(examples, golden, problems))
        completed.append(way)
    return completed, list(unowned.values())


def same_words(prompt: str) -> str:
    """The same for two prompts that differ only in capitals, spacing or the final mark."""
    return " ".join(prompt.casefold().split()).rstrip(".?!")


def _not_golden(
    examples: Sequence[Example], golden_file: Path | None, problems: Problems
) -> Iterator[Example]:
    golden = []
    if golden_file:
        golden = read_rows(golden_file, _golden_words, Problems(), FILE_BYTES)
    for example in examples:
        if same_words(example.prompt) in golden:
            cause = "this is also a golden prompt, so it is not learned from"
            problems.warn("golden example", example.at, cause, "reword or remove one of the two")
        else:
            yield example


def _golden_words(row: Row) -> str:
    return same_words(row.required("prompt", values.filled))
