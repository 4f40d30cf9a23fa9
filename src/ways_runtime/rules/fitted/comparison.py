"""How each of a turn's texts compares with each way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ways_runtime.bundle.encoder import Floats
from ways_runtime.bundle.manifest import MULTILINGUAL
from ways_runtime.library.examples import same_words
from ways_runtime.rules.fitted.texts import TurnTexts, asked_for
from ways_runtime.scan.embedded import Embedded
from ways_runtime.scan.rule import Case
from ways_runtime.text.excerpt import with_response
from ways_runtime.text.mask import clip

# A counter-example starts to count when it is this nearly as close as anything for the way.
_COUNTER_MARGIN = 0.05
FROM_EXAMPLES = ("centre", "closest_example", "example_words", "counter_example", "example_count")


@dataclass(frozen=True)
class Comparison:
    texts: TurnTexts
    similarities: Mapping[str, Floats]
    """Each is texts by ways. Those that come from examples are 0 for a way that has none."""
    keyword: Floats
    taught: Floats
    """1 where the turn is word for word an example of the way, and -1 for a counter-example."""

    def without_examples(self) -> "Comparison":
        nothing = np.zeros_like(self.similarities["words"])
        return replace(
            self,
            similarities={**self.similarities, **dict.fromkeys(FROM_EXAMPLES, nothing)},
            taught=nothing[0],
        )


def compare(
    case: Case, texts: TurnTexts, vectors: Floats, embedded: Embedded, lane: str
) -> Comparison:
    """`vectors` are those of `texts.all`."""
    in_play = case.in_play
    profile, centre, positive, negative = (
        stack.cosines(vectors)[:, in_play.columns]
        for stack in (embedded.profiles, embedded.centres, embedded.positives, embedded.negatives)
    )
    closest = np.fmax(profile, positive)
    counts = embedded.positives.counts[in_play.columns]
    asked = [asked_for(text) for text in texts.all]
    wording = in_play.bodies_and_locales if lane == MULTILINGUAL else in_play.bodies
    similarities = {
        "profile": profile,
        "words": np.array([wording.scores(text) for text in asked]),
        "alias": embedded.aliases.cosines(vectors)[:, in_play.columns] - profile,
        "centre": np.where(counts > 0, centre - profile, 0),
        "closest_example": closest - profile,
        "example_words": np.array([in_play.examples.scores(text) for text in asked]) * (counts > 0),
        "counter_example": np.fmax(negative - closest + _COUNTER_MARGIN, 0),
        # More examples give a closer one by chance alone, which this lets the fit take off again.
        "example_count": np.broadcast_to(np.log1p(counts), profile.shape),
    }
    return Comparison(texts, similarities, _keywords_asked_for(case), _taught(case))


def _taught(case: Case) -> Floats:
    taught = np.zeros(len(case.in_play.ways))
    said = clip(case.query.words)
    texts = [said]
    if case.query.context:
        texts.append(with_response(said, case.query.context))
    for text in texts:
        for way, fires in case.in_play.by_example.get(same_words(text), ()):
            taught[way] = 1 if fires else -1
    return taught


def _keywords_asked_for(case: Case) -> Floats:
    keyword = np.zeros(len(case.in_play.ways))
    if case.hits:
        asked = asked_for(clip(case.query.words))
        for way, hit in case.hits.items():
            keyword[way] = hit.text in asked
    return keyword
