"""Words, and which of them carry a topic."""

import re

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
WORD = re.compile(r"\w+")

_STOP_WORDS = """
    a about after again all also am an and any are as at be because been before being both but by
    can could d did do does doing don down each few for from had has have having he her here him
    his how i if in into is it its just ll m me more most my no nor not now of off on once only or
    other our out over own re s same she should so some such t than that the their them then there
    these they this those through to too under until up us ve very was we were what when where
    which while who why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def content_words(text: str) -> list[str]:
    return [word for word in WORD.findall(text.lower()) if word not in STOP_WORDS]
