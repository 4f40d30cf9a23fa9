"""What the event log keeps of a scan. The user's text is masked here, or left out."""

from typing import Any

from ways_runtime.matching.decision import Candidate
from ways_runtime.scan.query import Query
from ways_runtime.settings import Settings
from ways_runtime.text.mask import clip
from ways_runtime.text.secrets import MASK, mask_secrets

_CHARS_AT_EACH_END = 2000
_MATCH_CHARS = 200
_NAMED_ELSEWHERE = ("way", "source", "outcome", "channel")
_PIECES_OF_THE_TEXT = ("matched", "won_chunk")
_TEXT_KEYS = {"bash": "command", "file": "path", "tool": "tool"}


def inputs(query: Query, excerpt: str, settings: Settings) -> dict[str, str]:
    """Named as in a labelled turn, so that an event can be made into one."""
    if not settings.store_prompts:
        return {}
    texts = {"prompt": query.description, "response": query.context}
    texts[_TEXT_KEYS.get(query.surface, "prompt")] = query.text
    texts = {name: mask_secrets(clip(text)) for name, text in texts.items() if text}
    if excerpt and _hold_a_secret(texts):
        # An excerpt may have a secret without the words that show it to be one.
        excerpt = "\n\n".join(texts.values())
    texts["surface"] = mask_secrets(excerpt)
    return {name: _shortened(text) for name, text in texts.items() if text}


def numbers(candidate: Candidate, kept_inputs: dict[str, str]) -> dict[str, Any]:
    fields = candidate.as_json()
    left_out: tuple[str, ...] = _NAMED_ELSEWHERE
    if not kept_inputs or _hold_a_secret(kept_inputs):
        left_out += _PIECES_OF_THE_TEXT
    elif candidate.matched:
        fields["matched"] = mask_secrets(candidate.matched)[:_MATCH_CHARS]
    if candidate.example:
        prompt = mask_secrets(str(candidate.example["prompt"])) if kept_inputs else ""
        fields["example"]["prompt"] = prompt
    return {
        key: own for key, own in fields.items() if key not in left_out and own not in (None, [])
    }


def _shortened(text: str) -> str:
    """It still shows that it held a secret."""
    short = clip(text, _CHARS_AT_EACH_END)
    if MASK in text and MASK not in short:
        return f"{short} {MASK}"
    return short


def _hold_a_secret(texts: dict[str, str]) -> bool:
    return any(MASK in text for text in texts.values())
