"""Ranking a team's sections: the likeliest few arrive whole, and the next as pointers."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import numpy as np

from ways_runtime.bundle.manifest import sigmoid
from ways_runtime.bundle.numbers import Scorer, SectionNumbers
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.embedding.encoder import Floats
from ways_runtime.embedding.index import Lane, Readiness
from ways_runtime.embedding.passages import SectionVectors
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.examples import same_words
from ways_runtime.library.library import Library
from ways_runtime.matching.decision import Candidate
from ways_runtime.matching.query import Query, Situation
from ways_runtime.matching.section_features import (
    Features,
    SectionWords,
    meaning_features,
    text_of,
)
from ways_runtime.problems import BundleError, Fault
from ways_runtime.settings import Settings
from ways_runtime.sharing import shared
from ways_runtime.text.chunk import prose, sentences, without_links
from ways_runtime.text.words import code_terms

WHOLE = "semantic:section"
POINTER = "semantic:pointer"

MOST_WHOLE = 2
_MOST_POINTERS = 5
_LISTED = 10
# A manual names every feature, and seldom says how the team works.
_MANUAL_LOGIT = -1.0
# An example starts to count at this cosine. The same words overrule whatever was fitted.
_EXAMPLE_COSINE = 0.45
_EXAMPLE_WEIGHT = 16
_TAUGHT_WEIGHT = 20
# A short request may pass for steering, but not if a section fits it this well.
_BEYOND_DOUBT_LOGIT = 1.0
_PROMPTS_KEPT = 32
# Code is matched first, so that its own stars and underscores stay.
_MARKUP = re.compile(r"(`[^`]*`)|\*\*(?=[\w`])|(?<=[\w.:!?`])\*\*|^\d+\. ")


class SectionRanker:
    """Safe to share between threads. With no `lane`, or until it has embedded all, words decide."""

    def __init__(
        self,
        library: Library,
        settings: Settings,
        numbers: SectionNumbers,
        lane: Lane | None,
        cache: VectorCache,
        *,
        waits_for_vectors: bool,
    ) -> None:
        self.sections, documents = library.sections, library.documents
        self._numbers = numbers
        self._waits_for_vectors = waits_for_vectors
        self._place = {section.id: index for index, section in enumerate(self.sections)}
        self._words = shared((documents, "words"), partial(SectionWords, documents.sections))
        self._lane = lane if lane and lane.model.model == numbers.model else None
        self._vectors = None
        if self._lane:
            make = partial(SectionVectors, documents.sections, self._lane, cache)
            self._vectors = shared((documents, self._lane), make)
        self._taught = [index for index, section in enumerate(self.sections) if section.examples]
        self._offsets = _MANUAL_LOGIT * np.array(
            [s.file in documents.manual for s in self.sections]
        )
        self._offsets[[not settings.switched_on(s.id) for s in self.sections]] = -np.inf
        # A prompt is ranked again for each file that the agent touches.
        self._encode = lru_cache(_PROMPTS_KEPT)(partial(_encode, self._lane))

    def warm_up(self, keep_going: Callable[[], bool], *, only_cached: bool) -> Readiness:
        if self._vectors is None:
            return Readiness()
        try:
            self._encode("")
            self._vectors.catch_up(keep_going, only_cached=only_cached)
        except BundleError as error:
            return Readiness(faults=(Fault(str(error)),))
        return Readiness(len(self._vectors.waiting))

    def rank(self, query: Query, situation: Situation) -> tuple[list[Candidate], tuple[Fault, ...]]:
        """The closest sections, likeliest first, and what the ranking had to do without."""
        text = text_of(query)
        try:
            return self._ranked(query, text, self._encode(text), situation), ()
        except BundleError as error:
            return self._ranked(query, text, None, situation), (Fault(str(error)),)

    def _ranked(
        self, query: Query, text: str, vector: Floats | None, situation: Situation
    ) -> list[Candidate]:
        scorer, features, only_steers = self._features(text, vector, query.files)
        taught = self._taught_logits(query.words, vector)
        logits = self._offsets + scorer.bias + taught
        for name, weight in scorer.weights.items():
            logits = logits + weight * features[name]
        logits[self._places(situation.loaded)] = -np.inf
        if only_steers:
            logits[(taught <= 0) & (logits < _BEYOND_DOUBT_LOGIT)] -= _TAUGHT_WEIGHT
        closest = np.argsort(-logits, kind="stable")[:_LISTED].tolist()
        listed = dict.fromkeys([*closest, *self._places(situation.waived)])

        threshold, pointer_threshold = (
            self._numbers.whole_threshold,
            self._numbers.pointer_threshold,
        )
        if query.next or query.files:
            # The prompt has had its pointers, so a further one must be much likelier.
            pointer_threshold = (pointer_threshold + threshold) / 2
        candidates: list[Candidate] = []
        for index in (index for index in listed if logits[index] > -np.inf):
            section, probability = self.sections[index], float(sigmoid(logits[index]))
            candidate = Candidate(
                way=section.id,
                source=str(section.source),
                outcome="below-threshold",
                score=probability,
                probability=probability,
                threshold=threshold,
                lines=section.lines,
            )
            outcomes = [earlier.outcome for earlier in candidates]
            if probability >= threshold and outcomes.count("fired") < MOST_WHOLE:
                candidate = replace(candidate, outcome="fired", channel=WHOLE)
            elif probability >= pointer_threshold and outcomes.count("pointed") < _MOST_POINTERS:
                sentence = best_sentence(section, text)
                candidate = replace(
                    candidate, outcome="pointed", channel=POINTER, won_chunk=sentence
                )
            candidates.append(candidate)
        return candidates

    def _features(
        self, text: str, vector: Floats | None, files: tuple[str, ...]
    ) -> tuple[Scorer, Features, bool]:
        """With the scorer that suits them, and whether the prompt only steers."""
        numbers, features = self._numbers, self._words.features(text, files)
        if vector is None or self._vectors is None:
            return numbers.by_words, features, False
        if self._waits_for_vectors:
            self._vectors.catch_up(lambda: True)
        steering = float(sigmoid(vector @ self._steering_weights + numbers.steering.bias))
        only_steers = steering >= numbers.steering_threshold
        if self._vectors.embedded is None:
            return numbers.by_words, features, only_steers
        features |= meaning_features(self._vectors.embedded, vector, steering)
        return numbers.by_meaning, features, only_steers

    @cached_property
    def _steering_weights(self) -> Floats:
        return np.array(self._numbers.steering.weights)

    @cached_property
    def _example_vectors(self) -> dict[str, Floats]:
        assert self._lane
        prompts = [e.prompt for index in self._taught for e in self.sections[index].examples]
        return dict(zip(prompts, self._lane.encode(prompts), strict=True))

    def _taught_logits(self, said: str, vector: Floats | None) -> Floats:
        """What each section's closest example adds, or takes away if it should not fire."""
        logits = np.zeros(len(self.sections))
        for index in self._taught:
            pulls = []
            for example in self.sections[index].examples:
                pull = 0.0
                if same_words(example.prompt) == same_words(said):
                    pull = 2 * _TAUGHT_WEIGHT
                elif vector is not None:
                    cosine = float(vector @ self._example_vectors[example.prompt])
                    pull = _EXAMPLE_WEIGHT * max(cosine - _EXAMPLE_COSINE, 0)
                pulls.append(pull if example.fires else -pull)
            logits[index] = max(pulls, key=abs)
        return logits

    def _places(self, ids: Collection[str]) -> list[int]:
        return [self._place[section] for section in ids if section in self._place]


def _encode(lane: Lane | None, text: str) -> Floats | None:
    return lane.encode([text])[0] if lane else None


def best_sentence(section: Section, text: str) -> str:
    """The one that shares most words with the text, and of those the first."""
    wanted = set(code_terms(text))
    pieces = (without_links(prose(block)) for block in section.blocks)
    plain = (_MARKUP.sub(r"\1", sentence) for piece in pieces for sentence in sentences(piece))
    found = [" ".join(sentence.split()) for sentence in plain]
    return max(
        found, key=lambda sentence: len(wanted.intersection(code_terms(sentence))), default=""
    )
