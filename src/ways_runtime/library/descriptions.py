"""Reading a description that was written for a language model, and not for an encoder."""

import re
from dataclasses import dataclass
from typing import Self

from ways_runtime.text.chunk import sentences

_LONGEST_CHARS = 4000
_MOST_EXCLUSIONS = 16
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
# Most public Cursor rules open so, which would only make them all alike.
_BOILERPLATE = re.compile(r"^cursor ?rules for ", re.IGNORECASE)
_SUBJECT = re.compile(r"\b(?:this skill|this rule|this|it|but) $", re.IGNORECASE)
_ITEM_END = re.compile(r"[,;]\s+(?:or |and )?")


@dataclass(frozen=True)
class Purpose:
    summary: str
    """The description, less what it rules out."""
    exclusions: tuple[str, ...]

    @classmethod
    def of(cls, description: str) -> Self:
        wanted, unwanted = [], []
        for sentence in sentences(_BOILERPLATE.sub("", description[:_LONGEST_CHARS])):
            kept, *excluded = _EXCLUSION.split(sentence, maxsplit=1)
            for clause in excluded:
                kept = _SUBJECT.sub("", kept).strip(" ,;(—–-")
                unwanted += _ITEM_END.split(_REFERRAL.sub("", clause))
            wanted.append(kept)
        phrases = dict.fromkeys(phrase.strip(' .,;:()"') for phrase in unwanted)
        summary = " ".join(filter(None, wanted))
        return cls(summary, tuple(filter(None, phrases))[:_MOST_EXCLUSIONS])
