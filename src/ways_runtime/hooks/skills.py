"""Which skills a conversation has loaded, so that none is pointed at in vain."""

import re
from collections.abc import Iterable

from ways_runtime.delivery.offer import Findings, Recipient
from ways_runtime.hosts.event import Command, OtherTool, Prompt
from ways_runtime.session.conversation import Marker
from ways_runtime.text.mask import clip

_TYPED = re.compile(r"(?<!\S)[/$]([\w:-]{1,100})(?![\w/:-])")
_ITS_FILE = re.compile(r"(?<![\w.-])([\w.-]{1,100})/SKILL\.md\b", re.IGNORECASE)


def without_loaded_skills(found: Findings, recipient: Recipient) -> Findings:
    known = recipient.workspace.scanner.skill_names
    if not known:
        return found
    conversation = recipient.conversation
    names = _bare(_loading_now(recipient)) & known
    for name in names:
        conversation.mark("skill", name, Marker(0, 0, 1, name, "", recipient.transcript.size))
    if not any(offer.way.skill for offer in found.offers):
        return found
    names |= conversation.markers("skill").keys() | _bare(recipient.transcript.skills_loaded())
    return found.without(lambda way: bool(way.skill_names & names))


def _bare(names: Iterable[str]) -> set[str]:
    """A plugin's skill has the plugin's name in front."""
    return {name.rpartition(":")[2].casefold() for name in names}


def _loading_now(recipient: Recipient) -> list[str]:
    """The user types its name, the model calls the skill tool, or it reads the file."""
    action, call = recipient.event.action, recipient.event.tool_call
    if isinstance(action, Prompt):
        return _TYPED.findall(clip(action.text))
    if isinstance(call, Command):
        return _ITS_FILE.findall(clip(call.line))
    if not isinstance(call, OtherTool):
        return []
    texts = [clip(own) for own in call.given.values() if isinstance(own, str)]
    if call.name == recipient.host.skill_tool:
        return texts
    return _ITS_FILE.findall(" ".join(texts))
