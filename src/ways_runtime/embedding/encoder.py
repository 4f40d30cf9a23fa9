"""Text to unit vectors, with an exported sentence encoder."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ways_runtime.embedding.tokens import load_tokenizer

Floats = NDArray[np.floating]

GRAPH = "encoder.onnx"
WEIGHTS = "encoder.weights"
TOKENIZER = "tokenizer.json"
FILES = (GRAPH, WEIGHTS, TOKENIZER)

# One more run of the model costs about as much as this many tokens of padding.
_PADDING_WORTH_A_RUN = 16
# The runtime keeps the scratch memory of its largest batch for good.
_TOKENS_IN_A_BATCH = 384
_MOST_THREADS = 4
# Long enough to bridge two steps of a run. On a busy machine more takes the core from real work.
_SPIN_MICROSECONDS = "30"


ENGLISH = "en"


MULTILINGUAL = "multi"


# The two models after tuning. Only the fitted rule uses them, so they have no calibration.
TUNED = "tuned"
TUNED_MULTILINGUAL = "tuned-multi"
TUNED_LANE = {ENGLISH: TUNED, MULTILINGUAL: TUNED_MULTILINGUAL}
STOCK_LANE = {tuned: stock for stock, tuned in TUNED_LANE.items()}
MULTILINGUAL_LANES = (MULTILINGUAL, TUNED_MULTILINGUAL)


@dataclass(frozen=True)
class LaneModel:
    model: str
    revision: str | None
    width: int
    fingerprint: str
    """Of the exported encoder's files: cached vectors are valid for these bytes only."""


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text, as rows."""


class OnnxEncoder:
    def __init__(self, folder: Path, *, reproducible: bool = False) -> None:
        """`reproducible` never pads, so a text's vector has the same bits in any company.

        That makes many small batches, which are quickest side by side with a thread each.
        Otherwise the threads share each batch, which answers a single text sooner.
        """
        # Official builds of onnxruntime report usage to their maker, unless told before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # A hook call that embeds nothing never pays for it.

        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1 if reproducible else threads
        # Workers may spin between a run's steps, but not once it is over.
        options.add_session_config_entry("session.intra_op.spin_duration_us", _SPIN_MICROSECONDS)
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False
        self._tokenize = load_tokenizer(folder / TOKENIZER)
        self._session = onnxruntime.InferenceSession(
            str(folder / GRAPH), options, providers=["CPUExecutionProvider"]
        )
        self._width = self._session.get_outputs()[0].shape[1]
        self._padding = 0 if reproducible else _PADDING_WORTH_A_RUN
        self._map = ThreadPoolExecutor(threads).map if reproducible else map

    def encode(self, texts: Sequence[str]) -> Floats:
        tokens = list(map(self._tokenize, texts))
        vectors = np.empty((len(texts), self._width), np.float32)
        batches = list(_batches([len(ids) for ids in tokens], self._padding))
        results = self._map(self._run, ([tokens[index] for index in batch] for batch in batches))
        for batch, rows in zip(batches, results, strict=True):
            vectors[batch] = rows
        return vectors

    def _run(self, tokens: list[list[int]]) -> Floats:
        longest = max(map(len, tokens))
        # The mask hides the padding, so any token will do.
        ids = [row + [0] * (longest - len(row)) for row in tokens]
        mask = [[1] * len(row) + [0] * (longest - len(row)) for row in tokens]
        inputs = {"input_ids": np.array(ids), "attention_mask": np.array(mask)}
        vectors: Floats = self._session.run(None, inputs)[0]
        return vectors


def _batches(lengths: Sequence[int], padding: int) -> Iterator[list[int]]:
    """Indexes grouped so that each new member costs the others little padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (
            (lengths[index] - lengths[batch[-1]]) * len(batch) > padding
            or lengths[index] * (len(batch) + 1) > _TOKENS_IN_A_BATCH
        ):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
