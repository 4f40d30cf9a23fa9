"""Whether a way that was shown before may be shown again."""

from ways_runtime.delivery.offer import Offer, Recipient
from ways_runtime.session.conversation import Marker


def is_due(offer: Offer, marker: Marker | None, recipient: Recipient) -> bool:
    if marker is None:
        return True
    context = recipient.context
    # No event tells of a subagent's compaction, but nothing else halves its context.
    if recipient.conversation.agent and context.used < marker.tokens / 2:
        return True
    if offer.once_a_reset:
        return False
    refire = offer.way.refire
    presets = recipient.workspace.settings.refire_presets
    fraction = presets[refire] if isinstance(refire, str) else refire
    return context.used - marker.tokens > round(fraction * context.window, 6)
