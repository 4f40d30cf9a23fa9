"""Ways matched on a subagent's task, held until that subagent starts.

Nothing in a start says which task it belongs to. Where several holds fit, only the ways common to
all are sure to apply, so each stays in the running until all of them have been taken.
"""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ways_runtime.session.conversation import Conversation
from ways_runtime.session.messages import digest

# Long enough for a permission prompt between the call and the start.
HOLD_SECONDS = 300


@dataclass(frozen=True)
class Hold:
    scope: str
    fires: Mapping[str, Mapping[str, Any]]
    """Each way's evidence, in showing order."""


def place_hold(
    conversation: Conversation, task: str, agent_type: str, prompt_id: str, hold: Hold
) -> None:
    now = time.time()
    conversation.write("DELETE FROM holds WHERE at < ?", [now - HOLD_SECONDS])
    key = [conversation.session, agent_type, prompt_id, digest(task)]
    conversation.write(
        "INSERT INTO holds (session, agent_type, prompt_id, task, at, scope, fires) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [*key, now, hold.scope, json.dumps(hold.fires)],
    )


def drop_hold(conversation: Conversation, task: str) -> None:
    """Its subagent will never start, and it would rule out the ways of those that do."""
    conversation.write(
        "DELETE FROM holds WHERE (session, task) = (?, ?) AND NOT taken",
        [conversation.session, digest(task)],
    )


def take_hold(conversation: Conversation, agent_type: str, prompt_id: str) -> Hold | None:
    """A type or prompt id that either side lacks rules nothing out."""
    fitting = """
        FROM holds WHERE session = ?1 AND at >= ?2
        AND (?3 = '' OR agent_type = ?3 COLLATE NOCASE) AND (?4 = '' OR prompt_id IN (?4, ''))
    """
    values = [conversation.session, time.time() - HOLD_SECONDS, agent_type, prompt_id]
    rows = conversation.database.execute(f"SELECT scope, fires {fitting} ORDER BY id", values)
    holds = [Hold(scope, json.loads(fires)) for scope, fires in rows]
    if not holds:
        return None
    untaken = f"SELECT min(id) {fitting} AND NOT taken"
    conversation.write(f"UPDATE holds SET taken = 1 WHERE id = ({untaken})", values)
    conversation.write(f"DELETE {fitting} AND ({untaken}) IS NULL", values)
    common = {
        way: evidence
        for way, evidence in holds[0].fires.items()
        if all(way in hold.fires for hold in holds)
    }
    is_teammate = all(hold.scope == "teammate" for hold in holds)
    return Hold("teammate" if is_teammate else "subagent", common)
