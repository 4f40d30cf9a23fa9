"""What the encoder learns from: texts, each with the ways that it should and should not be near."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ways_pipeline.libraries import LabelledLibrary
from ways_runtime.library.labels import GOLDEN_NONE, Turn
from ways_runtime.library.names import GOLDEN, fold_name
from ways_runtime.library.way import Way, ancestors
from ways_runtime.review.figures import acceptable
from ways_runtime.rules.fitted.texts import TurnTexts
from ways_runtime.scan.query import Query
from ways_runtime.settings import READ_ONLY_COMMANDS
from ways_runtime.text.chunk import sections
from ways_runtime.text.excerpt import TextSizes, with_response

# Few labelled turns answer an offer, so more are made from these and the examples.
_OFFERS = ("That's done. Next: {} Shall I go ahead?", "I can do this too: {} Want me to?", "{} OK?")
_ACCEPTING = ("yes", "yep, do it", "ok go ahead", "sure", "please do", "sounds good", "go for it")
_DECLINING = ("no", "not now", "nah leave it", "skip that", "later", "no thanks, we're done")
_ANSWERS_A_WAY = 2


@dataclass(frozen=True)
class Pair:
    text: str
    near: frozenset[str]
    far: frozenset[str]


@dataclass(frozen=True)
class Course:
    """One library's pairs. Its ways are each other's hard negatives."""

    descriptions: dict[str, list[str]]
    """For each way, its alias and then other texts that stand for it."""
    pairs: Sequence[Pair]


def turn_key(turn: Turn) -> str:
    return _digest(f"{turn.command}\n{turn.prompt}")


def turns_to_tune_on(library: LabelledLibrary) -> list[Turn]:
    """A quarter of the training turns is left for the rule, which needs some that are unseen."""
    return [
        turn
        for turn in library.turns
        if turn.split == "train" and turn.lang == "en" and turn.surface != "file"
        if int(_digest(turn.conversation or turn.prompt), 16) % 4
        if not fold_name(turn.at.file.name).endswith((GOLDEN, GOLDEN_NONE))
    ]


def course_of(library: LabelledLibrary, sizes: TextSizes, seed: int) -> Course:
    ways = [way for way in library.ways if way.embeddable]
    ids = frozenset(way.id for way in ways)
    chooser = random.Random(seed)
    pairs = [pair for way in ways for pair in _of_examples(way, ids, chooser)]
    for turn in turns_to_tune_on(library):
        query = Query.of_turn(turn)
        if query.only_looks(READ_ONLY_COMMANDS):
            continue
        texts = TurnTexts.of(query, sizes, READ_ONLY_COMMANDS)
        near, far = ids & set(turn.expect), ids - acceptable(turn)
        if texts.exchange:
            pairs.append(Pair(texts.exchange, near, far))
        # Alone, "yes, do that" is about nothing, whatever it was labelled with.
        if not (texts.exchange and near):
            pairs.append(Pair(texts.request, near, far))
    descriptions = {
        way.id: [way.aliases[0].text, way.description, *sections(way.body, 250, 3)] for way in ways
    }
    return Course(descriptions, pairs)


def _of_examples(way: Way, ids: frozenset[str], chooser: random.Random) -> Iterator[Pair]:
    own = frozenset([way.id])
    others = ids - own - set(ancestors(way.id))
    for example in way.examples:
        if example.fires:
            yield Pair(example.text, own, others)
        else:
            yield Pair(example.text, frozenset(), own)
    wanted = [example.prompt for example in way.examples if example.fires]
    for prompt in chooser.sample(wanted, min(len(wanted), _ANSWERS_A_WAY)):
        offer = chooser.choice(_OFFERS).format(prompt)
        if chooser.random() < 2 / 3:
            yield Pair(with_response(chooser.choice(_ACCEPTING), offer), own, others)
        else:
            yield Pair(with_response(chooser.choice(_DECLINING), offer), frozenset(), ids)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
