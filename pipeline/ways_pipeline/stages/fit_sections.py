"""Fit the ranking of documents' sections on the practice repositories, and measure it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from ways_pipeline import paths
from ways_pipeline.encoders import cached_encoder, embed_ahead, lane_model
from ways_pipeline.fitting.heads import fit_head
from ways_pipeline.json_files import write_json
from ways_pipeline.operating import THRESHOLDS, reliability_of
from ways_pipeline.params import FitSectionsParams, Params
from ways_runtime.bundle.manifest import sigmoid
from ways_runtime.bundle.numbers import (
    SECTION_FEATURES,
    SECTION_RULE,
    WORD_FEATURES,
    Head,
    Scorer,
    SectionNumbers,
    write_numbers,
)
from ways_runtime.embedding.cache import VectorCache
from ways_runtime.embedding.encoder import ENGLISH, Floats
from ways_runtime.embedding.index import Lane
from ways_runtime.embedding.passages import SectionVectors
from ways_runtime.evaluation.sections import count, overlaps, section_figures
from ways_runtime.library.documents.reader import DocumentReader
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.labels import Turn, WayNames, read_turns
from ways_runtime.library.library import Library
from ways_runtime.matching.decision import Candidate
from ways_runtime.matching.query import Query, Situation
from ways_runtime.matching.section_features import SectionWords, meaning_features, text_of
from ways_runtime.matching.sections import MOST_WHOLE, SectionRanker
from ways_runtime.problems import Problems
from ways_runtime.settings import Settings

_REPOSITORIES = Path(__file__).parents[1] / "practice_repositories"
_DECIMALS = 3


@dataclass(frozen=True)
class Repository:
    library: Library
    turns: Sequence[Turn]
    vectors: Floats
    """Of the turns' prompts."""


class Pairs(NamedTuple):
    """Rows of one turn and one of the sections that come closest to it."""

    features: Floats
    relevance: Floats
    """1 for a section that is needed, 0 for a wrong one, and in between for an allowed one."""


class Ranked(NamedTuple):
    turn: Turn
    candidates: Sequence[Candidate]
    sections: dict[str, Section]


def run(params: Params) -> None:
    paths.SECTIONS.mkdir(parents=True, exist_ok=True)
    if params.fit_sections.borrow:
        write_json(paths.SECTIONS_SUMMARY, {})
        print("Sections are ranked by the package's own numbers")
        return
    lane = Lane(paths.encoder(ENGLISH), lane_model(ENGLISH), reproducible=True)
    repositories = [_repository(folder) for folder in sorted(_REPOSITORIES.glob("*/"))]
    with threadpool_limits(1):
        pairs, heads = [], []
        for left_out in repositories:
            # A head is too sure of the prompts that it has seen, so each gets the others'.
            heads.append(_steering([other for other in repositories if other is not left_out]))
            pairs.append(_pairs(left_out, lane, heads[-1], params.fit_sections))
        ranked: list[Ranked] = []
        for place, left_out in enumerate(repositories):
            others = pairs[:place] + pairs[place + 1 :]
            ranked += _rank(left_out, lane, _numbers(others, heads[place], params.fit_sections))
        numbers = _numbers(pairs, _steering(repositories), params.fit_sections)
    write_numbers(paths.SECTIONS / SECTION_RULE, numbers)
    summary = _summary(ranked, numbers, params)
    write_json(paths.SECTIONS_SUMMARY, {"repositories": len(repositories), **summary})
    print(f"Sections: {summary['figures']['reached']:.2f} of the needs are reached")


def _repository(folder: Path) -> Repository:
    top, problems = folder / "documents", Problems()
    listed = sorted(path.relative_to(top).as_posix() for path in top.rglob("*.md*"))
    documents = DocumentReader(top, ()).read(listed)
    turns = read_turns(folder / "turns.jsonl", WayNames(()), problems)
    problems.raise_errors()
    encoder, prompts = cached_encoder(ENGLISH), [text_of(Query.of_turn(turn)) for turn in turns]
    passages = [text for section in documents.sections for text in section.passages]
    embed_ahead(encoder, [*passages, *prompts], f"Embedding {folder.name}")
    return Repository(Library.of([], (), documents), turns, encoder.encode(prompts))


def _steering(repositories: Sequence[Repository]) -> Head:
    labels = [turn.kind == "steering" for each in repositories for turn in each.turns]
    # Without these, any short prompt would pass for steering.
    short = read_turns(_REPOSITORIES / "short-requests.jsonl", WayNames(()), Problems())
    vectors = [each.vectors for each in repositories]
    vectors.append(cached_encoder(ENGLISH).encode([turn.prompt for turn in short]))
    return fit_head(np.concatenate(vectors), [*labels, *[False] * len(short)])


def _pairs(repository: Repository, lane: Lane, head: Head, params: FitSectionsParams) -> Pairs:
    """Each turn counts by its prompt alone, and again with the files that its work touches."""
    sections = repository.library.sections
    words = SectionWords(sections)
    vectors = SectionVectors(sections, lane, VectorCache(paths.VECTOR_CACHE))
    vectors.catch_up(lambda: True)
    assert vectors.embedded
    blocks, relevance = [], []
    for turn, vector in zip(repository.turns, repository.vectors, strict=True):
        steering = float(sigmoid(vector @ head.weights + head.bias))
        by_meaning = meaning_features(vectors.embedded, vector, steering)
        for files in dict.fromkeys([(), turn.files]):
            values = words.features(text_of(Query.of_turn(turn)), files) | by_meaning
            closeness = np.asarray(values["words"]) + 2 * values["closest"]
            closest = np.argsort(-closeness, kind="stable")[: params.sections_per_turn]
            columns = [np.broadcast_to(values[name], len(sections)) for name in SECTION_FEATURES]
            blocks.append(np.column_stack(columns)[closest])
            relevance += [_relevance(sections[index], turn, params) for index in closest]
    return Pairs(np.concatenate(blocks), np.array(relevance))


def _relevance(section: Section, turn: Turn, params: FitSectionsParams) -> float:
    if any(overlaps(section, need) for need in turn.needs):
        return 1
    return params.allowed_weight * overlaps(section, turn.allowed_lines)


def _numbers(pairs: Sequence[Pairs], steering: Head, params: FitSectionsParams) -> SectionNumbers:
    features, relevance = map(np.concatenate, zip(*pairs, strict=True))

    def scorer(names: Sequence[str]) -> Scorer:
        model = LogisticRegression(solver="newton-cholesky", tol=1e-8)
        columns = [SECTION_FEATURES.index(name) for name in names]
        model.fit(features[:, columns], relevance > 0, np.where(relevance > 0, relevance, 1))
        weights = dict(zip(names, model.coef_[0].round(_DECIMALS).tolist(), strict=True))
        return Scorer(weights, round(float(model.intercept_[0]), _DECIMALS))

    return SectionNumbers(
        lane_model(ENGLISH).model,
        scorer(WORD_FEATURES),
        scorer(SECTION_FEATURES),
        params.whole_threshold,
        params.pointer_threshold,
        steering,
        params.steering_threshold,
    )


def _rank(repository: Repository, lane: Lane, numbers: SectionNumbers) -> Iterator[Ranked]:
    library, cache = repository.library, VectorCache(paths.VECTOR_CACHE)
    ranker = SectionRanker(library, Settings(), numbers, lane, cache, waits_for_vectors=True)
    sections = {section.id: section for section in library.sections}
    for turn in repository.turns:
        yield Ranked(turn, ranker.rank(Query.of_turn(turn), Situation())[0], sections)


def _summary(ranked: Sequence[Ranked], numbers: SectionNumbers, params: Params) -> dict[str, Any]:
    def with_threshold(threshold: float) -> dict[str, Any]:
        counts = []
        for turn, candidates, sections in ranked:
            likely = [c for c in candidates[:MOST_WHOLE] if (c.probability or 0) >= threshold]
            counts.append(count(turn, [replace(c, outcome="fired") for c in likely], sections))
        figures = section_figures(counts, replace(params.bootstrap, resamples=1))
        return {
            "threshold": threshold,
            "recall": figures["given"],
            "precision": figures["precision"],
        }

    scored = [
        (candidate.probability, _relevance(sections[candidate.way], turn, params.fit_sections))
        for turn, candidates, sections in ranked
        for candidate in candidates
    ]
    probabilities, relevance = np.array(scored).T
    is_labelled = np.isin(relevance, (0, 1))
    return {
        "figures": section_figures([count(*of_turn) for of_turn in ranked], params.bootstrap),
        "thresholds": [numbers.whole_threshold],
        "shipped": with_threshold(numbers.whole_threshold),
        "curve": list(map(with_threshold, THRESHOLDS)),
        "reliability": reliability_of(probabilities[is_labelled], relevance[is_labelled] == 1),
        "weights": {**numbers.by_meaning.weights, "bias": numbers.by_meaning.bias},
    }
