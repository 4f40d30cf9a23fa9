"""What each kind of event sets going, and the ways that it brings up.

The event log names the kind of input under the key `lane`, which is part of the released format.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ways_runtime.delivery.choosing import Chooser
from ways_runtime.delivery.client_view import ClientView
from ways_runtime.delivery.deliver import is_due
from ways_runtime.delivery.offers import (
    CheckOffer,
    Findings,
    Offer,
    inputs,
    numbers,
    of_candidate,
    queries_of_call,
)
from ways_runtime.delivery.reading import Reading, TouchedFile
from ways_runtime.delivery.scripts import Scripts
from ways_runtime.hosts.event import (
    Command,
    Event,
    Prompt,
    Proposal,
    Result,
    Start,
    Stop,
    SubagentStart,
    Task,
    ToolCall,
)
from ways_runtime.hosts.own_command import is_own_command
from ways_runtime.library.documents.sections import Section
from ways_runtime.library.way import Way
from ways_runtime.matching.decision import Decision
from ways_runtime.matching.query import Query, Situation
from ways_runtime.store import arrivals, holds, messages
from ways_runtime.store.conversation import MAIN_AGENT, Conversation, Marker, opening_of
from ways_runtime.text.said import clip
from ways_runtime.text.secrets import mask_secrets
from ways_runtime.workspace import Workspace

_SHORTFALLS = {
    "keyword-gated": "way_keyword_gated",
    "near-miss": "way_nearmiss",
    "displaced": "way_displaced",
}
# A transcript lags, so the agent's first words may show only at its second or third tool event.
_CHANCES_AT_A_SECOND_LOOK = 3
_FILES_LOOKED_AT = 8


class Finder:
    """For one hook call."""

    def __init__(
        self,
        workspace: Workspace,
        conversation: Conversation,
        view: ClientView,
        scripts: Scripts,
        chooser: Chooser,
    ) -> None:
        self._workspace = workspace
        self._scanner = workspace.scanner
        self._settings = workspace.settings
        self._conversation = conversation
        self._transcript = conversation.transcript
        self._view = view
        self._scripts = scripts
        self._chooser = chooser
        self._reading = Reading(workspace, conversation, view)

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
            found += self._second_look() + self._chooser.chosen()
        if isinstance(action, Prompt | ToolCall | Result):
            found += self._owed()
        found = found.without(lambda way: way.id in self._view.loaded_rules)
        return self._reading.without_loaded_skills(found, event)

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
        # Some hosts have not yet written the response when they say that the agent has stopped.
        stored = conversation.state.response if self._settings.store_prompts else ""
        response = stored or self._transcript.prose_since_human_turn()
        conversation.advance("turn")
        # If this turn is interrupted there will be no Stop, and an older response would mislead.
        conversation.remember(response="")
        found = (self._core() if prompt.stands_for_start else Findings()) + self._for_state()
        if is_own_command(prompt.text):
            self._end_later_looks()
            return found
        if messages.is_new_prompt(conversation, prompt.text):
            found += self._scan("prompt", Query("prompt", prompt.text, response))
        conversation.remember(
            second_looks_left=_CHANCES_AT_A_SECOND_LOOK, file_looks_left=_FILES_LOOKED_AT
        )
        return found

    def _end_later_looks(self) -> None:
        self._conversation.remember(second_looks_left=0, file_looks_left=0)

    def _this_turns_prompt(self) -> Query:
        prompt, response = self._conversation.logged_prompt()
        return Query("prompt", prompt or self._transcript.last_prompt(), response)

    def _second_look(self) -> Findings:
        """Weigh the prompt again, with what the agent has said that it will do."""
        chances = self._conversation.state.second_looks_left
        if not chances:
            return Findings()
        first_words = self._transcript.prose_since_human_turn()
        self._conversation.remember(second_looks_left=0 if first_words else chances - 1)
        query = replace(self._this_turns_prompt(), next=first_words) if first_words else None
        if not (query and query.text):
            return Findings()
        decision = self._scanner.scan(query, self._situation, lists_all_ways=False)
        return self._news_in(decision, "second-look", query)

    def _look_with_files(self, files: Sequence[TouchedFile]) -> Findings:
        """Rank the sections again, since where the work is says what the prompt is about."""
        looks = self._conversation.state.file_looks_left
        if not looks or not self._workspace.library.sections:
            return Findings()
        query = replace(self._this_turns_prompt(), files=tuple(file.path for file in files))
        decision = self._scanner.scan_documents(query, self._situation)
        found = self._news_in(decision, "touched-file", query)
        # Once is enough, or a long turn would bring a little more with every file.
        self._conversation.remember(file_looks_left=0 if found.offers else looks - 1)
        return found

    def _news_in(self, decision: Decision, kind: str, query: Query) -> Findings:
        """What a later look at a prompt offers that the agent does not have."""
        pointed = self._conversation.markers("pointer") if decision.pointed else {}
        news = [
            candidate
            for candidate in decision.candidates
            if candidate.channel and candidate.way not in self._markers
            if candidate.fired or candidate.way not in pointed
        ]
        return self._offers_in(replace(decision, candidates=news), kind, query)

    def _owed(self) -> Findings:
        """What did not fit in an earlier reply. Its marker keeps the channel that it came by."""
        owed = self._conversation.markers("owed")
        for way in owed:
            self._conversation.unmark("owed", way)
        ways = self._scanner.by_id
        offers = (Offer(ways[w], m.opening, {"lane": "owed"}) for w, m in owed.items() if w in ways)
        return Findings(tuple(offers))

    def _on_task(self, task: Task, call: str) -> Findings:
        """Hold the task's ways for its subagent, which does not exist yet."""
        found = self._for_task(task.text, task.scope)
        fires = {
            offer.way.id: {
                **offer.evidence,
                "trigger_channel": offer.channel,
                "pointer": offer.pointer,
            }
            for offer in found.offers
        }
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
        held = []
        for way_id, evidence in hold.fires.items():
            way = self._scanner.by_id.get(way_id)
            if way and (way_id in in_play or isinstance(way, Section)):
                logged = dict(evidence)
                pointer = logged.pop("pointer", "")
                held.append(Offer(way, logged["trigger_channel"], logged, pointer=pointer))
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
        if result.tool and self._scanner.in_play(self._situation).watch_finished_tools:
            found += self._scan("tool", Query("tool", result.tool, has_run=True))
        if conversation.agent == MAIN_AGENT:
            for message in messages.take_queued(conversation, self._transcript):
                found += self._scan("queued", Query("prompt", message))
        return found

    def _on_stop(self, stop: Stop) -> None:
        """Keep the response. Nothing is shown, since guidance here would force another turn."""
        if self._settings.store_prompts:
            said = stop.response or self._transcript.prose_since_human_turn()
            self._conversation.remember(response=mask_secrets(clip(said)))
        self._end_later_looks()
        # Some hosts give the position only while they are running.
        self._conversation.note_context()

    def _for_tool_call(self, event: Event) -> Findings:
        prose = ""
        if isinstance(event.tool_call, Command) and self._settings.bash_semantic:
            prose = self._transcript.prose_since_human_turn()
        queries = queries_of_call(event, self._scanner.in_play(self._situation), prose)
        touched = []
        if self._workspace.library.sections or self._workspace.nested_layers:
            touched = self._reading.touched(event, queries)
        found = self._enter_folders(touched)
        for query in queries:
            found += self._scan(query.surface, query)
        for file in touched:
            self._reading.note_read(file, self._markers)
        for file in touched:
            found += self._reading.folder_instructions(file, self._markers)
        return found + self._look_with_files(touched) if touched else found

    def _enter_folders(self, files: Sequence[TouchedFile]) -> Findings:
        """Put the skills and rules of these files' folders in play. Some of those always apply."""
        not_entered = self._workspace.nested_layers - self._situation.entered
        layers = {name for name in not_entered for f in files if f.path.startswith(f"{name}/")}
        if not layers:
            return Findings()
        for layer in layers:
            self._conversation.mark("folder", layer, Marker(0, 0, 1, arrived_offset=-1))
        self._situation = replace(self._situation, entered=self._situation.entered | layers)
        return self._for_state().without(lambda way: way.root.layer not in layers)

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
        if not (
            core
            and self._settings.switched_on(core.id)
            and self._situation.meets(core.triggers, core)
        ):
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
        asks_judge = kind == "prompt" and self._chooser.is_on
        decision = self._scanner.scan(
            query, situation or self._situation, lists_all_ways=asks_judge
        )
        if asks_judge:
            self._chooser.ask(query.text, decision, self._markers)
        if query.surface != "tool":
            self._conversation.advance("scans")
        texts = inputs(query, decision.surface, self._settings)
        # Even a prompt that came near no way is kept: `ways teach --last` is for just those.
        said = {key: texts.get(key) for key in ("prompt", "response") if query.surface == "prompt"}
        self._conversation.log("scan", lane=kind, tier=decision.tier, **said)
        return self._offers_in(decision, kind, query, texts)

    def _offers_in(
        self, decision: Decision, kind: str, query: Query, texts: dict[str, str] | None = None
    ) -> Findings:
        """`texts` are the query's, as they are logged."""
        if texts is None:
            texts = inputs(query, "", self._settings) if decision.candidates else {}
        ways, seen, offers = self._scanner.by_id, {"lane": kind, **texts}, []
        prompt = query.text if query.surface == "prompt" else None
        for candidate in decision.candidates:
            if candidate.channel or candidate.outcome in _SHORTFALLS:
                evidence = {**numbers(candidate, texts), **seen}
                if candidate.channel:
                    offers.append(of_candidate(ways[candidate.way], candidate, evidence, prompt))
                else:
                    self._conversation.log(
                        _SHORTFALLS[candidate.outcome], candidate.way, **evidence
                    )
        checks = [CheckOffer(ways[way], match, seen) for way, match in decision.checks.items()]
        return Findings(tuple(offers), tuple(checks), decision.faults)

    # These two are first read after the event has reset the markers or set the scope.

    @cached_property
    def _markers(self) -> dict[str, Marker]:
        return self._conversation.markers()

    @cached_property
    def _situation(self) -> Situation:
        view, entered = self._view, self._workspace.nested_layers
        if entered:
            entered &= {*view.folders, *self._conversation.markers("folder")}
        return Situation(
            self._conversation.state.scope,
            self._workspace.project,
            shown=frozenset(self._markers),
            loaded=view.loaded_sections,
            unavailable=view.unavailable_ids,
            entered=entered,
        )

    def _inherited(self, history: str) -> dict[str, Marker]:
        """Markers for the ways that are in the history that a fork starts with."""
        markers = {}
        library = self._workspace.library
        for way in (*library.with_core, *library.sections) if history else ():
            opening = opening_of(self._view.text_of(way))
            if opening and opening in history:
                used = self._conversation.note_context().used
                markers[way.id] = Marker(used, scan=0, fires=1, opening=opening, arrived_offset=0)
        return markers
