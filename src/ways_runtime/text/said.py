"""What the person wrote, without an editor's wrappers, code, or the middle of a long paste."""

import re

from ways_runtime.limits import MATCHED_CHARS_AT_EACH_END
from ways_runtime.text.chunk import without_comments

_WRAPPER = re.compile(
    r"""<( system[-_]reminder | ide_\w+ | hook_context | environment_context | editor_context
         | (?:local-)?command-(?:name|message|stdout|stderr|caveat) | bash-(?:input|stdout|stderr)
         | agent-message | teammate-message
         | task-notification | persisted-output | cross-session-message | user-prompt-submit-hook
         ) (?:\s[^<>]{0,400})? >""",
    re.VERBOSE,
)
# The arguments of a slash command are the person's own words, so only their tags go.
_MARKS = re.compile(r"</?command-args>|\[Request interrupted by user[^\]\n]{0,40}\]")
# What follows one of these is the machine's too, though it lies outside any tag.
_MACHINE_OPENINGS = (
    *("<task-notification", "<cross-session-message", "<persisted-output", "[SYSTEM NOTIFICATION"),
    "Base directory for this skill:",
    "This session is being continued from a previous conversation",
)


def own_words(prompt: str) -> str:
    """Empty if there are none. A prompt with no wrapper is returned as it is."""
    kept, start = [], 0
    has_words = False
    never_closed = set()
    for opening in _WRAPPER.finditer(prompt):
        tag = opening[1]
        if opening.start() < start or tag in never_closed:
            continue
        before = prompt[start : opening.start()]
        has_words = has_words or bool(before.strip())
        end = prompt.find(f"</{tag}>", opening.end())
        if not has_words and (end < 0 or opening[0].startswith(_MACHINE_OPENINGS)):
            return ""
        if end < 0:
            never_closed.add(tag)  # The person is writing about the tag.
            continue
        kept.append(before)
        start = end + len(f"</{tag}>")
    # A comment in a prompt is a template's, and the person does not even see it rendered.
    words = without_comments(_MARKS.sub("", "".join([*kept, prompt[start:]])))
    if words[:200].lstrip().startswith(_MACHINE_OPENINGS):
        return ""
    if len(words) == len(prompt):
        return prompt
    return words.strip()


# Bounding a fence's length keeps the search linear on a wall of backticks.
_FENCES = (
    re.compile(r"```(`{0,3}+).*?```\1", re.DOTALL),
    re.compile(r"~~~(~{0,3}+)[^\n~]{0,80}+\n.*?~~~\1", re.DOTALL),
)
# Chinese and Japanese put no space after a link.
_URL = re.compile(r"(?:http|Http|HTTP)[sS]?://[^\s\u3000-\u9fff\uff00-\uffef]+")


def without_code_and_links(text: str) -> str:
    """The two ends of the text, with a space for each closed code fence and URL."""
    for fence in _FENCES:
        text = fence.sub(" ", text)
    return clip(_URL.sub(" ", text) if "://" in text else text)


def clip(text: str, end: int = MATCHED_CHARS_AT_EACH_END) -> str:
    """The two ends of a long text. People put the question before or after what they paste."""
    if len(text) <= 2 * end:
        return text
    return f"{text[:end]}\n\n{text[-end:]}"
