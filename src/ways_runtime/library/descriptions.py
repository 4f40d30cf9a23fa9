"""Reading a description that was written for a language model, and not for an encoder."""

import re
from dataclasses import dataclass
from typing import Self

from ways_runtime.text.chunk import sentences

_LONGEST_CHARS = 4000
_MOST_EXCLUSIONS = 16
_EXCLUSION = re.compile(
    r"""\b(?:do\ not|don['’]t|never|avoid|(?:should|must)\ not(?:\ be)?|not\ to(?:\ be)?)
          \ (?:use|using|trigger|activate|invoke|load|apply)\w{0,2}
          (?:\ it|\ this(?:\ skill|\ rule)?)? (?:\ (?:for|on|when|if|to|with)\b:?|:)
      | (?:^|(?<=[;,(—–])|\bbut) \ ? (?:(?:this\ skill|this\ rule|this|it)\ (?:is\ )?)?
        (?: not\ (?:(?:meant|intended|suitable|designed|used)\ )?for\b:?
          | (?:does\ not|doesn['’]t)\ (?:cover|handle|apply\ to)\b
          | (?:skip|avoid)\ (?:it\ |this\ |this\ skill\ )?(?:for|when|if)\b:?
          | excludes\b:? | skip: | out\ of\ scope: )""",
    re.IGNORECASE | re.VERBOSE,
)
_WANTED_AFTER_ALL = re.compile(r"[;,] (?:but )?use (?:it|this) | unless ", re.IGNORECASE)
_REFERRAL = re.compile(r"\((?:use|see) [^()]*\)|[;,—–]? *\b(?:use|see) [^;,]* instead", re.I)
# Most public Cursor rules open so, which would only make them all alike.
_BOILERPLATE = re.compile(r"^cursor ?rules for ", re.IGNORECASE)
_SUBJECT = re.compile(r"\b(?:this skill|this rule|this|it|but|when) $", re.IGNORECASE)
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
                refused, *after_all = _WANTED_AFTER_ALL.split(clause, maxsplit=1)
                kept = " ".join([kept, *after_all]).strip()
                unwanted += _ITEM_END.split(_REFERRAL.sub("", refused))
            wanted.append(kept)
        phrases = dict.fromkeys(phrase.strip(' .,;:()"') for phrase in unwanted)
        summary = " ".join(filter(None, wanted))
        return cls(summary, tuple(filter(None, phrases))[:_MOST_EXCLUSIONS])
