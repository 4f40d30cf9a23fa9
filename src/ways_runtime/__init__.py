"""Decides which ways apply to a prompt. See `Matcher`."""

# Nothing is imported here, not even `typing`: `ways-hook` passes through on every call.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ways_runtime.api import Matcher
    from ways_runtime.matching.decision import Candidate, Decision
    from ways_runtime.problems import WaysError

__all__ = ["Candidate", "Decision", "Matcher", "WaysError"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ways_runtime import api

    return getattr(api, name)
