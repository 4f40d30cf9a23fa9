"""Ways matched on a subagent's task, held until that subagent starts.

A start seldom says which task it belongs to. Where several holds fit, another event may yet link
one to this subagent. Failing that, only the ways common to all are sure to apply, so each hold
stays in the running until all of them have been taken.
"""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ways_runtime.hosts.event import SubagentStart, Task
from ways_runtime.store.conversation import Conversation
from ways_runtime.store.messages import digest

# Long enough for a permission prompt between the call and the start.
HOLD_SECONDS = 300
# The event that makes a link comes at about the same moment as the start, if it comes at all.
_LINK_SECONDS = 1.0
_POLL_SECONDS = 0.01
# A type or prompt id that either side lacks rules nothing out.
_FITTING = """
    FROM holds WHERE session = ?1 AND at >= ?2 AND agent = ''
    AND (?3 = '' OR agent_type = ?3) AND (?4 = '' OR prompt_id IN (?4, ''))
"""


@dataclass(frozen=True)
class Hold:
    scope: str
    fires: Mapping[str, Mapping[str, Any]]
    """Each way's evidence, in showing order."""
    has_every_way: bool = True
    """False if it has only the ways that several tasks share."""


def place_hold(conversation: Conversation, task: Task, call: str, hold: Hold) -> None:
    now = time.time()
    conversation.write("DELETE FROM holds WHERE at < ?", [now - HOLD_SECONDS])
    key = [conversation.session, task.agent_type, task.prompt_id, digest(task.key), call]
    conversation.write(
        "INSERT INTO holds (session, agent_type, prompt_id, task, call, at, scope, fires) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [*key, now, hold.scope, json.dumps(hold.fires)],
    )


def link_hold(conversation: Conversation, task_key: str, subagent: str) -> None:
    conversation.write(
        "UPDATE holds SET agent = ? WHERE id = "
        "(SELECT min(id) FROM holds WHERE (session, task, agent) = (?, ?, ''))",
        [subagent, conversation.session, digest(task_key)],
    )


def drop_hold(conversation: Conversation, task_key: str) -> None:
    """Its subagent will never start, and it would rule out the ways of those that do."""
    conversation.write(
        "DELETE FROM holds WHERE (session, task) = (?, ?) AND NOT taken",
        [conversation.session, digest(task_key)],
    )


def take_hold(conversation: Conversation, start: SubagentStart) -> Hold | None:
    values = [conversation.session, time.time() - HOLD_SECONDS, start.agent_type, start.prompt_id]
    give_up = time.monotonic() + _LINK_SECONDS
    while True:
        # In this order, so that a link made between the two reads is not missed.
        fitting = _fitting(conversation, values)
        hold = _take_own(conversation, start.task_key)
        if hold or not fitting:
            return hold
        common = _common(fitting)
        if common.has_every_way or time.monotonic() > give_up:
            break
        time.sleep(_POLL_SECONDS)
    untaken = f"SELECT min(id) {_FITTING} AND NOT taken"
    conversation.write(f"UPDATE holds SET taken = 1 WHERE id = ({untaken})", values)
    conversation.write(f"DELETE {_FITTING} AND ({untaken}) IS NULL", values)
    return common


def _take_own(conversation: Conversation, task_key: str) -> Hold | None:
    row = conversation.database.execute(
        "SELECT id, scope, fires FROM holds WHERE session = ? AND (agent = ? OR task = ?) "
        "ORDER BY id DESC",
        [conversation.session, conversation.agent, task_key and digest(task_key)],
    ).fetchone()
    if row is None:
        return None
    conversation.write("DELETE FROM holds WHERE id = ?", [row["id"]])
    return Hold(row["scope"], json.loads(row["fires"]))


def _fitting(conversation: Conversation, values: Sequence[object]) -> list[Hold]:
    rows = conversation.database.execute(f"SELECT scope, fires {_FITTING} ORDER BY id", values)
    return [Hold(scope, json.loads(fires)) for scope, fires in rows]


def _common(holds: Sequence[Hold]) -> Hold:
    fires = {
        way: evidence
        for way, evidence in holds[0].fires.items()
        if all(way in hold.fires for hold in holds)
    }
    is_teammate = all(hold.scope == "teammate" for hold in holds)
    has_every_way = all(len(hold.fires) == len(fires) for hold in holds)
    return Hold("teammate" if is_teammate else "subagent", fires, has_every_way)
