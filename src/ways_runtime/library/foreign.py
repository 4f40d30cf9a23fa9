"""What the other tools' formats have in common: Markdown, with frontmatter or without."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ways_runtime import values
from ways_runtime.files import Document, read_text
from ways_runtime.library import frontmatter
from ways_runtime.library.globs import globs_pattern, matches_every_file
from ways_runtime.library.pattern import Pattern
from ways_runtime.library.way import Root, StateTrigger, Triggers, Way
from ways_runtime.limits import FILE_BYTES
from ways_runtime.problems import Problems
from ways_runtime.text.chunk import sentences
from ways_runtime.text.safe import well_formed


@dataclass(frozen=True)
class ForeignFile:
    way: Way
    """With no trigger yet."""
    document: Document
    problems: Problems

    @classmethod
    def read(
        cls, root: Root, path: Path, name: Path, format: str, problems: Problems
    ) -> Self | None:
        """`name` is the path that its id is made of."""
        found = Problems()
        text = read_text(path, found, FILE_BYTES) or ""
        document, body = frontmatter.split(text, path, found) or (Document(path), text.strip())
        problems.extend(found)
        if found.errors:
            return None
        below = name.relative_to(root.folder).as_posix()
        if below == ".":
            below = root.folder.resolve().name
        way = Way(
            id=root.id_prefix + well_formed(unicodedata.normalize("NFC", below)),
            root=root,
            file=path.relative_to(root.folder).as_posix(),
            body=body,
            format=format,
            places={key: document.at(key) for key in document.lines},
        )
        return cls(way, document, problems)

    @property
    def name(self) -> str:
        return self.way.id.rpartition("/")[2]

    def text(self, key: str) -> str:
        written = self.document.content.get(key)
        if not isinstance(written, str):
            return ""
        return " ".join(written.replace("\\n", " ").split())

    def flag(self, key: str, *, if_unreadable: bool = False) -> bool:
        if not self.document.content.get(key):
            return False
        with self.problems.catching(self.document.at(key), f"`{key}`", "bad value"):
            return values.boolean(self.document.content[key])
        return if_unreadable

    def has(self, key: str) -> bool:
        return bool(self.document.content.get(key))

    def globs(self, key: str, dialect: Callable[[str], str] = str) -> Pattern | None:
        """`dialect` spells a glob of that tool as ours. A bad glob costs only itself."""
        good = []
        for glob in self.document.content.get(key, ()):
            with self.problems.catching(self.document.at(key), f"`{key}`", "bad glob"):
                globs_pattern([glob])
                good.append(dialect(glob))
        if not good:
            return None
        return globs_pattern(good)

    def always(self) -> Way:
        return replace(self.way, state=StateTrigger("session-start"))

    def by_globs(self, globs: Pattern) -> Way:
        return replace(self.way, triggers=Triggers(globs=globs))

    def by_description(self, description: str, label: str = "") -> Way:
        purpose = Purpose.of(description)
        words = re.findall(r"[^\W_]+", f"{self.name} {label}".lower())
        vocabulary = " ".join(dict.fromkeys(words)) or self.name
        return replace(
            self.way,
            description=purpose.summary or vocabulary,
            vocabulary=vocabulary,
            exclusions=purpose.exclusions,
        )

    def as_rule(self, globs: Pattern | None) -> Way:
        """By its globs, or else its description. The user can always bring it with `@name`."""
        way = self.way
        if globs and not matches_every_file(globs):
            way = self.by_globs(globs)
        elif self.text("description"):
            way = self.by_description(self.text("description"), self.text("name"))
        elif globs:
            way = self.always()
        named = Pattern.parse(rf"(?<![\w.])@{re.escape(self.name)}(?![\w/-])")
        return replace(way, triggers=replace(way.triggers, pattern=named, strict=True))


def without_suffix(path: Path, suffix: str) -> Path:
    return path.with_name(path.name[: -len(suffix)])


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
