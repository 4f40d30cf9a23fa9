"""What the encoder learns from: texts, each with the ways that it should and should not be near."""

from collections.abc import Iterator, Sequence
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
    acts: tuple[str, ...] = ()
    """What kind of turn the text is, if that is known."""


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


def course_of(library: LabelledLibrary, sizes: TextSizes, *, multilingual: bool) -> Course:
    """For the multilingual model, other languages count twice, and English at half."""
    ways = [way for way in library.ways if way.embeddable]
    ids = frozenset(way.id for way in ways)
    examples = [
        _about(example.text, way.id, example.fires, ids) for way in ways for example in way.examples
    ]
    english, foreign = list(examples), list[Pair]()
    for probe in library.probes:
        pair = _about(probe.prompt, probe.way, probe.label, ids)
        (english if probe.lang == "en" else foreign).append(pair)
    responses, chatter = list[str](), list[str]()
    for turn in library.turns:
        query = Query.of_turn(turn)
        if turn.surface == "file" or query.only_looks(READ_ONLY_COMMANDS):
            continue
        texts = TurnTexts.of(query, sizes, READ_ONLY_COMMANDS)
        (english if turn.lang == "en" else foreign).extend(_of_turn(turn, texts, ids))
        if texts.exchange:
            responses.append(turn.response)
        if turn.lang == "en" and not turn.named and not {"fault", "paste"} & set(turn.acts):
            chatter += texts.statements
    descriptions = {
        way.id: [way.aliases[0].text, way.description, *sections(way.body, 250, 3)] for way in ways
    }
    requests = [pair for pair in examples if pair.near]
    if multilingual:
        pairs = [*english[::2], *foreign, *foreign]
        return Course(descriptions, pairs, requests[::2], chatter[::2], responses)
    return Course(descriptions, english, requests, chatter, responses)


def _of_turn(turn: Turn, texts: TurnTexts, ids: frozenset[str]) -> Iterator[Pair]:
    near, far = ids & set(turn.expect), ids - acceptable(turn)
    if texts.exchange:
        yield Pair(texts.exchange, near, far)
    if texts.next:
        yield Pair(texts.next, near, far)
    # Alone, "yes, do that" is about nothing, whatever it was labelled with.
    says_its_work = not texts.exchange or bool({"fault", "request"} & set(turn.acts))
    if says_its_work or not near:
        yield Pair(texts.request, near, far, turn.acts)


def _about(text: str, way: str, fires: bool, ids: frozenset[str]) -> Pair:
    """A prompt that should not fire one way says nothing about the others."""
    if fires:
        return Pair(text, frozenset([way]), ids - {way, *ancestors(way)})
    return Pair(text, frozenset(), frozenset([way]))
