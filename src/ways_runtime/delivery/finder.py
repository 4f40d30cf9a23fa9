"""What each kind of event sets going, and the ways that it brings up.

The event log names the kind of input under the key `lane`, which is part of the released format.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from ways_runtime.delivery.deliver import is_due
from ways_runtime.delivery.offers import (
    CheckOffer,
    Findings,
    Offer,
    inputs,
    numbers,
    queries_of_call,
)
from ways_runtime.delivery.render import text_of
from ways_runtime.delivery.scripts import Scripts
from ways_runtime.hosts.event import (
    Command,
    Event,
    OtherTool,
    Prompt,
    Proposal,
    Result,
    Start,
    Stop,
    SubagentStart,
    Task,
    ToolCall,
)
from ways_runtime.hosts.host import Host
from ways_runtime.library.way import Way
from ways_runtime.matching.query import Query, Situation
from ways_runtime.store import arrivals, holds, messages
from ways_runtime.store.conversation import MAIN_AGENT, Conversation, Marker, opening_of
from ways_runtime.text.said import clip
from ways_runtime.text.secrets import mask_secrets
from ways_runtime.workspace import Workspace

_SHORTFALLS = {"keyword-gated": "way_keyword_gated", "near-miss": "way_nearmiss"}
_TYPED_SKILL = re.compile(r"(?<!\S)[/$]([\w:-]{1,100})(?![\w/:-])")
_SKILL_FILE = re.compile(r"(?<![\w.-])([\w.-]{1,100})/SKILL\.md\b", re.IGNORECASE)


class Finder:
    """For one hook call."""

    def __init__(
        self, workspace: Workspace, conversation: Conversation, host: Host, scripts: Scripts
    ) -> None:
        self._workspace = workspace
        self._scanner = workspace.scanner
        self._settings = workspace.settings
        self._conversation = conversation
        self._transcript = conversation.transcript
        self._host = host
        self._scripts = scripts

    def find(self, event: Event, *, is_rehearsal: bool) -> Findings:
        action = event.action
        if isinstance(action, Proposal):
            return Findings()
        prompt = action.text if isinstance(action, Prompt) else ""
        misjudged = arrivals.review(self._conversation, prompt, rehearsal=is_rehearsal)
        found = self._for_tool_call(event) if event.tool_call else Findings()
        match action:
            case Start():
                found += self._on_start(action)
            case Prompt() if prompt.strip():
                found += self._on_prompt(action)
            case Task() if self._settings.subagents:
                found += self._on_task(action, event.call)
            case SubagentStart():
                found += self._on_subagent_start(action)
            case Result():
                found += self._on_result(action)
            case Stop():
                self._on_stop(action)
        # A tool call is the first chance to make up for what an earlier event could not know.
        if isinstance(action, ToolCall | Result):
            if misjudged:
                found += self._scan("queued", Query("prompt", misjudged))
            if self._conversation.state.awaits_task:
                found += self._for_own_task(self._transcript.opening_message())
        found = found.without(lambda way: way.root.format in self._host.loads_itself)
        return self._without_loaded_skills(found, event)

    def _on_start(self, start: Start) -> Findings:
        conversation = self._conversation
        if start.history != "resumed":
            conversation.start_afresh(self._inherited("\n".join(start.inherited)))
        if start.history in ("cleared", "compacted"):
            conversation.note_compaction()
        if start.history in ("new", "cleared"):
            conversation.remember(response="")
        if conversation.state.transcript_offset is None and start.history != "compacted":
            conversation.remember(transcript_offset=self._transcript.size)
        found = Findings(faults=self._scanner.warm_up(lambda: False).faults)
        return found + self._core() + self._for_state() if start.can_inject else found

    def _on_prompt(self, prompt: Prompt) -> Findings:
        conversation = self._conversation
        response = conversation.state.response
        if not self._settings.store_prompts:
            response = self._transcript.prose_since_human_turn()
        conversation.advance("turn")
        # If this turn is interrupted there will be no Stop, and an older response would mislead.
        conversation.remember(response="")
        found = (self._core() if prompt.stands_for_start else Findings()) + self._for_state()
        if messages.is_new_prompt(conversation, prompt.text):
            found += self._scan("prompt", Query("prompt", prompt.text, response))
        return found

    def _on_task(self, task: Task, call: str) -> Findings:
        """Hold the task's ways for its subagent, which does not exist yet."""
        found = self._for_task(task.text, task.scope)
        fires = {o.way.id: {**o.evidence, "trigger_channel": o.channel} for o in found.offers}
        holds.place_hold(self._conversation, task, call, holds.Hold(task.scope, fires))
        return Findings(faults=found.faults)

    def _on_subagent_start(self, start: SubagentStart) -> Findings:
        conversation = self._conversation
        # With no id of its own, whatever it was shown would be marked against the main agent.
        if conversation.agent == MAIN_AGENT:
            return Findings()
        if start.task:
            return self._for_own_task(start.task)
        hold = holds.take_hold(conversation, start)
        if hold is None:
            return Findings()
        conversation.remember(awaits_task=not hold.has_every_way)
        found = Findings()
        if hold.scope == "teammate":
            conversation.remember(scope=hold.scope)
            found = self._for_state()
        in_play = self._scanner.in_play(replace(self._situation, scope=hold.scope)).by_id
        held = (
            Offer(in_play[way], evidence["trigger_channel"], evidence)
            for way, evidence in hold.fires.items()
            if way in in_play
        )
        return found + Findings(tuple(held))

    def _on_result(self, result: Result) -> Findings:
        conversation = self._conversation
        if result.task_key is not None and result.subagent:
            holds.link_hold(conversation, result.task_key, result.subagent)
        elif result.task_key is not None:
            holds.drop_hold(conversation, result.task_key)
        # A postcheck is not run while its way could not be shown anyway.
        due = [
            way
            for way in self._scanner.in_play(self._situation).with_postcheck
            if is_due(
                Offer(way, "postcheck"), self._markers.get(way.id), conversation, self._settings
            )
        ]
        evidence = {"lane": "post-tool", "tool": result.tool}
        asking = self._scripts.postchecks(due, result.payload)
        found = Findings(tuple(Offer(way, "postcheck", evidence) for way in asking))
        if conversation.agent == MAIN_AGENT:
            for message in messages.take_queued(conversation, self._transcript):
                found += self._scan("queued", Query("prompt", message))
        return found

    def _on_stop(self, stop: Stop) -> None:
        """Keep the response. Nothing is shown, since guidance here would force another turn."""
        if self._settings.store_prompts:
            said = stop.response or self._transcript.prose_since_human_turn()
            self._conversation.remember(response=mask_secrets(clip(said)))
        # Some hosts give the position only while they are running.
        self._conversation.note_context()

    def _for_tool_call(self, event: Event) -> Findings:
        prose = ""
        if isinstance(event.tool_call, Command) and self._settings.bash_semantic:
            prose = self._transcript.prose_since_human_turn()
        queries = queries_of_call(event, self._scanner.in_play(self._situation), prose)
        return sum((self._scan(query.surface, query) for query in queries), Findings())

    def _for_task(self, text: str, scope: str) -> Findings:
        """The agent that this is for has been shown nothing yet."""
        situation = replace(self._situation, scope=scope, shown=frozenset())
        return self._scan("task", Query("task", text), situation)

    def _for_own_task(self, task: str) -> Findings:
        if not task:
            return Findings()
        self._conversation.remember(awaits_task=False)
        is_teammate = self._conversation.state.scope == "teammate"
        return self._for_task(task, "teammate" if is_teammate else "subagent")

    def _core(self) -> Findings:
        core = self._workspace.library.core
        if not core or not self._situation.meets(core.triggers, core):
            return Findings()
        evidence = {"lane": "state", "condition": "the session started"}
        return Findings((Offer(core, "state", evidence),))

    def _for_state(self) -> Findings:
        in_play = self._scanner.in_play(self._situation)
        offers = (
            Offer(way, "state", {"lane": "state", "condition": condition})
            for way in (in_play.ways[index] for index in in_play.with_state)
            if (condition := self._condition_met(way))
        )
        return Findings(tuple(offers))

    def _condition_met(self, way: Way) -> str | None:
        """The way's state trigger in words, if it holds."""
        assert way.state
        percent, glob = way.state.percent, way.state.glob
        if percent is not None:
            used = self._conversation.note_context().percent_used
            if used < percent:
                return None
            return f"the context is {used:.0f}% full, and its threshold is {percent:g}%"
        if glob is None:
            return "the session started"
        return f"{glob} exists" if self._situation.has_file(glob, way) else None

    def _scan(self, kind: str, query: Query, situation: Situation | None = None) -> Findings:
        """Put a query to the scanner, log what came close, and offer what fired."""
        conversation, ways = self._conversation, self._scanner.by_id
        decision = self._scanner.scan(query, situation or self._situation, lists_all_ways=False)
        if query.surface != "tool":
            conversation.advance("scans")
        texts = inputs(query, decision.surface, self._settings)
        seen = {"lane": kind, **texts}
        said, judged_on = {}, None
        if query.surface == "prompt":
            # Even a prompt that came near no way is kept: `ways teach --last` is for just those.
            said, judged_on = {key: seen.get(key) for key in ("prompt", "response")}, query.text
        conversation.log("scan", lane=kind, tier=decision.tier, **said)
        offers = []
        for candidate in decision.candidates:
            evidence = {**numbers(candidate, texts), **seen}
            if candidate.channel:
                offers.append(Offer(ways[candidate.way], candidate.channel, evidence, judged_on))
            elif candidate.outcome in _SHORTFALLS:
                conversation.log(_SHORTFALLS[candidate.outcome], candidate.way, **evidence)
        checks = [CheckOffer(ways[way], match, seen) for way, match in decision.checks.items()]
        return Findings(tuple(offers), tuple(checks), decision.faults)

    # These two are first read after the event has reset the markers or set the scope.

    @cached_property
    def _markers(self) -> dict[str, Marker]:
        return self._conversation.markers()

    @cached_property
    def _situation(self) -> Situation:
        scope = self._conversation.state.scope
        return Situation(scope, self._workspace.project, shown=frozenset(self._markers))

    def _inherited(self, history: str) -> dict[str, Marker]:
        """Markers for the ways that are in the history that a fork starts with."""
        markers = {}
        for way in self._workspace.library.with_core if history else ():
            opening = opening_of(text_of(way, self._host))
            if opening and opening in history:
                used = self._conversation.note_context().used
                markers[way.id] = Marker(used, scan=0, fires=1, opening=opening, arrived_offset=0)
        return markers

    def _without_loaded_skills(self, found: Findings, event: Event) -> Findings:
        """Note any skill that this event loads, and point at none that is loaded already."""
        if not self._scanner.skill_names:
            return found
        conversation = self._conversation
        names = _bare(_skills_loading(event, self._host)) & self._scanner.skill_names
        for name in names:
            conversation.mark("skill", name, Marker(0, 0, 1, name, "", self._transcript.size))
        if not any(offer.way.skill for offer in found.offers):
            return found
        names |= conversation.markers("skill").keys() | _bare(self._transcript.skills_loaded())
        return found.without(lambda way: bool(way.skill_names & names))


def _bare(names: Iterable[str]) -> set[str]:
    """Skills' names, without the plugin's name that may stand in front."""
    return {name.rpartition(":")[2].casefold() for name in names}


def _skills_loading(event: Event, host: Host) -> list[str]:
    """The skills that the user types, that the model calls for, or whose file it reads."""
    action, call = event.action, event.tool_call
    if isinstance(action, Prompt):
        return _TYPED_SKILL.findall(clip(action.text))
    if isinstance(call, Command):
        return _SKILL_FILE.findall(clip(call.line))
    if not isinstance(call, OtherTool):
        return []
    texts = [clip(given) for given in call.given.values() if isinstance(given, str)]
    return texts if call.name == host.skill_tool else _SKILL_FILE.findall(" ".join(texts))
