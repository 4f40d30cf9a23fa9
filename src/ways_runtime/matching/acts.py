"""Telling what kind of turn a text is, whatever its subject: a report, a request, a refusal."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ways_runtime.bundle.manifest import sigmoid
from ways_runtime.bundle.numbers import Head
from ways_runtime.embedding.encoder import Floats
from ways_runtime.embedding.stacks import Embedded
from ways_runtime.library.labels import ACTS
from ways_runtime.text.words import phrases

# Ways about debugging come closer than this to the usual fault, and ways about one fault do not.
_ANY_FAULT_COSINE = 0.48


class ActReader:
    def __init__(self, heads: Mapping[str, Head], usual_fault: Sequence[float]) -> None:
        in_order = [heads[act] for act in ACTS]
        known = sorted({phrase for head in in_order for phrase in head.phrases})
        self._rows = {phrase: row for row, phrase in enumerate(known)}
        self._by_phrase = np.array([[h.phrases.get(p, 0) for p in known] for h in in_order]).T
        self._weights = np.array([head.weights for head in in_order], np.float32)
        self._biases = np.array([head.bias for head in in_order])
        self._usual_fault = np.array([usual_fault], np.float32)

    def of_texts(self, texts: Sequence[str], vectors: Floats) -> dict[str, Floats]:
        """For each act, its probability in each text."""
        logits = vectors @ self._weights.T + self._biases
        for place, text in enumerate(texts):
            rows = sorted(self._rows[phrase] for phrase in phrases(text) if phrase in self._rows)
            logits[place] += self._by_phrase[rows].sum(axis=0)
        return dict(zip(ACTS, sigmoid(logits).T, strict=True))

    def way_for_any_fault(self, embedded: Embedded, columns: NDArray[np.intp]) -> int | None:
        """The way that is about faults in general, if the library has one."""
        cosines = np.fmax(embedded.profiles.cosines(self._usual_fault)[0, columns], 0)
        return int(cosines.argmax()) if cosines.max() >= _ANY_FAULT_COSINE else None
