"""More pairs, put together afresh for each epoch.

Most examples are tidy, and most untidy turns need no way. From those alone an encoder learns that
a chatty style means "none", and misses a request that is buried in one.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ways_pipeline.tuning.pairs import Course, Pair
from ways_runtime.text.excerpt import with_response

_OFFERS = ("{before} Next: {offer} Shall I go ahead?", "{before} {offer} Want me to do that?")
_ACCEPTING = ("yes", "Yep, do it", "ok go ahead", "sure", "Please do.", "sounds good", "go for it")
_DECLINING = (
    *("no", "Not now.", "nah leave it", "skip that", "later", "no thanks, we're done"),
    *("don't, I'll do it myself", "No, leave that alone.", "not yet, hold off"),
)
# Most turns that open so need no way, which the encoder must not hold against those that do.
_OPENINGS = (
    *("ok, ", "OK. ", "Great. ", "thanks! ", "yes, and ", "now ", "perfect, now ", "also "),
    *("looks good. ", "btw ", "nice, that works. ", "alright, go ahead and "),
)
# How many of each are made for each example, or for each sentence of chatter.
_BURIED = 0.25
_OPENED = 0.1
_ACCEPTED = 0.05
_DECLINED = 0.05
_AFTER_ANOTHER_SUBJECT = 0.04
_LONE_SENTENCES = 0.15


def variations(course: Course, courses: Sequence[Course], chooser: random.Random) -> Iterator[Pair]:
    every_way = frozenset(course.descriptions)
    chatter = [text for other in courses for text in other.chatter]
    responses = [text for other in courses for text in other.responses]
    if not chatter or not responses:
        return

    def some(share: float) -> list[Pair]:
        return chooser.sample(course.requests, round(share * len(course.requests)))

    def offered(pair: Pair, answers: Sequence[str]) -> str:
        before = chooser.choice(responses).partition(". ")[0]
        response = chooser.choice(_OFFERS).format(before=f"{before}.", offer=pair.text)
        return with_response(chooser.choice(answers), response)

    # A library with no chatter of its own has less of a style to unlearn.
    for pair in some(_BURIED if course.chatter else _BURIED / 3):
        sentences = chooser.sample(chatter, chooser.randint(1, 2))
        sentences.insert(chooser.randint(0, len(sentences)), pair.text)
        yield replace(pair, text=" ".join(sentences))
    for pair in some(_OPENED):
        yield replace(pair, text=chooser.choice(_OPENINGS) + pair.text)
    for pair in some(_ACCEPTED):
        yield replace(pair, text=offered(pair, _ACCEPTING))
    for pair in some(_DECLINED):
        yield Pair(offered(pair, _DECLINING), frozenset(), every_way)
    for pair in some(_AFTER_ANOTHER_SUBJECT):
        yield replace(pair, text=with_response(pair.text, chooser.choice(responses)))
    for text in chooser.sample(course.chatter, round(_LONE_SENTENCES * len(course.chatter))):
        yield Pair(text, frozenset(), every_way)
