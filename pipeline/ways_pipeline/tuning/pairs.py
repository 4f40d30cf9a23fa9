"""What the encoder learns from: texts, each with the ways that it should and should not be near."""

from collections.abc import Sequence
from dataclasses import dataclass

from ways_pipeline.libraries import LabelledLibrary, digest
from ways_runtime.evaluation.results import acceptable
from ways_runtime.library.labels import Turn, is_golden
from ways_runtime.library.way import ancestors
from ways_runtime.matching.query import Query
from ways_runtime.matching.turn_texts import TurnTexts
from ways_runtime.settings import READ_ONLY_COMMANDS
from ways_runtime.text.chunk import sections
from ways_runtime.text.excerpt import TextSizes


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
    requests: Sequence[Pair]
    """The examples that should fire."""
    chatter: Sequence[str]
    """Sentences of turns that needed no way."""
    responses: Sequence[str]


def turns_to_tune_on(turns: Sequence[Turn]) -> list[Turn]:
    """A quarter of the training turns is left for the rule, which needs some that are unseen."""
    return [
        turn
        for turn in turns
        if turn.split == "train" and not is_golden(turn)
        if int(digest(turn.conversation or turn.prompt), 16) % 4
    ]


def course_of(library: LabelledLibrary, sizes: TextSizes) -> Course:
    ways = [way for way in library.ways if way.embeddable]
    ids = frozenset(way.id for way in ways)
    examples = [
        _about(example.text, way.id, example.fires, ids) for way in ways for example in way.examples
    ]
    probes = [_about(p.prompt, p.way, p.label, ids) for p in library.probes if p.lang == "en"]
    turns, responses = [], []
    chatter: list[str] = []
    for turn in library.turns:
        query = Query.of_turn(turn)
        if turn.lang != "en" or turn.surface == "file" or query.only_looks(READ_ONLY_COMMANDS):
            continue
        texts = TurnTexts.of(query, sizes, READ_ONLY_COMMANDS)
        near, far = ids & set(turn.expect), ids - acceptable(turn)
        if texts.exchange:
            turns.append(Pair(texts.exchange, near, far))
            responses.append(turn.response)
        # Alone, "yes, do that" is about nothing, whatever it was labelled with.
        if not (texts.exchange and near):
            turns.append(Pair(texts.request, near, far))
        if not turn.named:
            chatter += texts.statements
    descriptions = {
        way.id: [way.aliases[0].text, way.description, *sections(way.body, 250, 3)] for way in ways
    }
    requests = [pair for pair in examples if pair.near]
    return Course(descriptions, [*examples, *probes, *turns], requests, chatter, responses)


def _about(text: str, way: str, fires: bool, ids: frozenset[str]) -> Pair:
    """A prompt that should not fire one way says nothing about the others."""
    if fires:
        return Pair(text, frozenset([way]), ids - {way, *ancestors(way)})
    return Pair(text, frozenset(), frozenset([way]))
