"""How a prompt compares with each section of a team's documents, by words and by meaning.

The pipeline fits the sections' weights on the output of these very functions.
"""

import math
import posixpath
from collections.abc import Sequence

import numpy as np

from ways_runtime.embedding.encoder import Floats
from ways_runtime.embedding.passages import EmbeddedSections
from ways_runtime.library.documents.finding import is_for_agents, is_for_contributors
from ways_runtime.library.documents.sections import Section
from ways_runtime.matching.query import Query
from ways_runtime.text.excerpt import both_ends
from ways_runtime.text.overlap import Overlap
from ways_runtime.text.words import code_terms

Features = dict[str, Floats | float]
"""Each is one value a section, or one for the whole prompt."""

# In rough tokens. A long paste has so many words that some section always shares a few.
_PROMPT_BUDGET = 110
_NEXT_BUDGET = 60
_USUAL_SECTIONS = 300


def text_of(query: Query) -> str:
    said = both_ends(query.words, _PROMPT_BUDGET)
    return f"{said}\n{both_ends(query.next, _NEXT_BUDGET)}".strip()


class SectionWords:
    """An index of the sections' words, and what is known of them before any prompt."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self._whole = Overlap([section.terms for section in sections])
        self._headings = Overlap([section.heading_terms for section in sections])
        self._passages = Overlap([terms for s in sections for terms in s.passage_terms])
        self._first_passages = np.cumsum([0, *(len(s.passages) for s in sections)])[:-1]
        self._folders = np.array([posixpath.dirname(section.file) for section in sections])
        lengths = np.log([len(section.body) for section in sections])
        directives = np.log1p([section.directives for section in sections])
        self._priors: Features = {
            # Teams differ in how long they write, so these two are measured from the team's mean.
            "length": lengths - lengths.mean(),
            "directives": directives - directives.mean(),
            "for_agents": np.array([is_for_agents(s.file) for s in sections], float),
            "for_contributors": np.array([is_for_contributors(s.file) for s in sections], float),
            "library_size": math.log(len(sections) / _USUAL_SECTIONS),
        }

    def features(self, text: str, files: Sequence[str]) -> Features:
        terms = code_terms(text)
        words = self._whole.scores(terms)
        by_passage = self._passages.scores(terms)
        features: Features = {
            **self._priors,
            "words": words,
            "words_gap": words - words.max(),
            "words_lead": words - words.mean(),
            "passage_words": np.maximum.reduceat(by_passage, self._first_passages),
            "heading_words": self._headings.scores(terms),
            "prompt_terms": math.log(len(set(terms)) + 1),
            **dict.fromkeys(("has_files", "under", "file_words"), 0.0),
        }
        if files:
            above = [folder for file in files for folder in folders_above(file)]
            features["has_files"] = 1.0
            features["under"] = np.isin(self._folders, above).astype(float)
            features["file_words"] = self._whole.scores(code_terms(" ".join(files)))
        return features


def meaning_features(embedded: EmbeddedSections, vector: Floats, steering: float) -> Features:
    closest, overall = embedded.passages.cosines(vector[None])[0], embedded.means @ vector
    return {
        "closest": closest,
        "closest_gap": closest - closest.max(),
        "closest_lead": closest - closest.mean(),
        "overall_lead": overall - overall.mean(),
        "steering": steering,
    }


def folders_above(file: str) -> list[str]:
    """From the highest down, without the project's top."""
    parts = file.split("/")[:-1]
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
