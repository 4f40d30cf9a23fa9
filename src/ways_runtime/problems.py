"""What is wrong with a user's input, where, and how to mend it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self


class WaysError(Exception):
    """A failure that the user can mend. The message says how."""


class InvalidError(WaysError):
    """A bad value, raised by code that does not know which file and line it came from."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}; {remedy}")
        self.cause = cause
        self.remedy = remedy

    def under(self, key: str) -> "InvalidError":
        return InvalidError(f"`{key}`: {self.cause}", self.remedy)


class Fault(NamedTuple):
    """Something that a scan or a hook call had to do without."""

    message: str
    way: str | None = None

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.way, self.message)))


class Location(NamedTuple):
    file: Path
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Problem:
    at: Location
    cause: str
    remedy: str
    warning: str | None = None
    """The kind that a warning is grouped under. Errors have none."""

    def __str__(self) -> str:
        severity = "warning" if self.warning else "error"
        return f"{self.at}: {severity}: {self.cause}; {self.remedy}"


class Problems(list[Problem]):
    """Collects problems, so that one run can report them all."""

    def error(self, at: Location, cause: str, remedy: str) -> None:
        self.append(Problem(at, cause, remedy))

    def warn(self, kind: str, at: Location, cause: str, remedy: str) -> None:
        self.append(Problem(at, cause, remedy, kind))

    @contextmanager
    def catching(self, at: Location, what: str = "", warning: str | None = None) -> Iterator[None]:
        """Record an InvalidError from the block as a problem with `what`, and carry on."""
        try:
            yield
        except InvalidError as invalid:
            cause = f"{what}: {invalid.cause}" if what else invalid.cause
            self.append(Problem(at, cause, invalid.remedy, warning))

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self if not problem.warning]

    @property
    def warnings_by_kind(self) -> dict[str, list[Problem]]:
        kinds: dict[str, list[Problem]] = {}
        for problem in self:
            if problem.warning:
                kinds.setdefault(problem.warning, []).append(problem)
        return dict(sorted(kinds.items()))

    def raise_errors(self) -> None:
        errors = self.errors
        if errors:
            raise WaysError("\n".join(map(str, errors)))


def nearest(word: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    from difflib import get_close_matches  # Only bad input pays for the import.

    return next(iter(get_close_matches(word, list(known), 1, likeness)), None)


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """A remedy for a name that is not among the known ones."""
    match = nearest(word, known)
    if match:
        return f"did you mean `{match}`?"
    return otherwise


REINSTALL = (
    "run `ways install`, or for a bundle of your own `ways install BUNDLE` with a whole copy"
)


class BundleError(WaysError):
    @classmethod
    def damaged(cls, folder: Path, detail: object) -> Self:
        return cls(f"the bundle at {folder} is damaged ({detail}); {REINSTALL}")


@contextmanager
def reading_bundle(part: Path) -> Iterator[None]:
    """Report any failure in the block as damage to that part of a bundle."""
    try:
        yield
    # onnxruntime and tokenizers raise types whose only common base is Exception.
    except Exception as error:
        raise BundleError.damaged(part.parent, f"{part.name}: {error}") from error
