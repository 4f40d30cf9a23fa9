"""Reading a description that was written for a language model, and not for an encoder."""

import re
from dataclasses import dataclass
from typing import Self

from ways_runtime.library.way import Example
from ways_runtime.text.chunk import sentences

_LONGEST_CHARS = 4000
_MOST_CUES = 16
_EXCLUSION = re.compile(
    r"""\b(?: (?:do\ not|don['’]t|never|should\ not\ be|must\ not\ be|not\ to\ be)
              \ (?:use|trigger|activate|invoke|load|apply)\w*
            | avoid\ using
            | (?:is\ )?not\ (?:(?:meant|intended|suitable|designed|used)\ )?for
            | (?:does\ not|doesn['’]t)\ (?:cover|handle|apply)
            | (?<![^.;]\ )(?:skip|avoid)\ (?:it\ |this\ |this\ skill\ )?(?:for|when|if)
            | (?<![^.;]\ )(?:excludes|skip:|out\ of\ scope:) )
        (?:\ (?:it|this\ skill|this\ rule|this))? (?:\ (?:for|on|when|if|to|with)\b)? :?""",
    re.IGNORECASE | re.VERBOSE,
)
_REFERRAL = re.compile(r"\((?:use|see) [^()]*\)|[;,—–]? *\b(?:use|see) [^;,]* instead", re.I)
# Words that nearly every description has, and that would only make them all alike.
_FRAMING = re.compile(
    r"""\bcursor\ rules\ for\b
      | \b(?:this\ skill\ should\ be\ used|use(?:\ this\ skill|\ this|\ it)?|triggers?|activates?)
        \ (?:whenever|when|for|on|if|include)\b:?
        (?:\ (?:the\ user|a\ user|users|someone|you)\b)?
        (?:\ (?:asks?|wants?|needs?|is\ asked|asked)\ (?:to|for|about)\b)?
      | \b(?:when|triggers):""",
    re.IGNORECASE | re.VERBOSE,
)
_ITEM_END = re.compile(r"[,;]\s+(?:or |and )?")
_QUOTED = re.compile(r'["“]([^"“”]{6,80})["”]')


@dataclass(frozen=True)
class Purpose:
    summary: str
    """The description, less what it rules out."""
    cues: tuple[Example, ...]

    @classmethod
    def of(cls, description: str) -> Self:
        wanted, unwanted = [], []
        for sentence in sentences(description[:_LONGEST_CHARS]):
            kept, *excluded = _EXCLUSION.split(sentence, maxsplit=1)
            wanted.append(" ".join(_FRAMING.sub("", kept).split()).strip(" ,;(—–-"))
            for clause in excluded:
                unwanted += _ITEM_END.split(_REFERRAL.sub("", clause))
        summary = " ".join(filter(None, wanted))
        cues = [*_cues(_QUOTED.findall(summary), fires=True), *_cues(unwanted, fires=False)]
        return cls(summary, tuple(cues))


def _cues(phrases: list[str], *, fires: bool) -> list[Example]:
    stripped = dict.fromkeys(phrase.strip(' .,;:()"') for phrase in phrases)
    return [Example(phrase, fires) for phrase in stripped if phrase][:_MOST_CUES]
