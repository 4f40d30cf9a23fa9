"""What the person wrote, without what their editor or agent wrapped round it."""

import re

_WRAPPER = re.compile(
    r"""<( system[-_]reminder | ide_\w+ | hook_context | environment_context | editor_context
         | (?:local-)?command-(?:name|message|stdout|stderr|caveat) | bash-(?:input|stdout|stderr)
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
    words = _MARKS.sub("", "".join([*kept, prompt[start:]]))
    if words[:200].lstrip().startswith(_MACHINE_OPENINGS):
        return ""
    if len(words) == len(prompt):
        return prompt
    return words.strip()
