"""Claude Code's side of the hook: its payloads, and a transcript that grows."""

import json
import math
import os
import re
import subprocess
import uuid

from ways_runtime.delivery.call import Call
from ways_runtime.delivery.render import POINTERS_HEADING
from ways_runtime.hooks.answer import Answerer
from ways_runtime.hosts.command import hook_command
from ways_runtime.workspace import named_bundle, open_workspace


def _workspace(places, project, environment):
    return open_workspace(places, project, named_bundle(environment))


class Reply:
    def __init__(self, stdout, event):
        self.json = json.loads(stdout) if stdout else {}
        output = self.json.get("hookSpecificOutput", {"hookEventName": event})
        assert output["hookEventName"] == event
        self.refusal = output.get("permissionDecisionReason", "")
        if self.refusal:
            assert (event, output["permissionDecision"]) == ("PreToolUse", "deny")
        else:
            assert output.keys() <= {"hookEventName", "additionalContext"}
        self.context = output.get("additionalContext", "")
        self.notice = self.json.get("systemMessage", "")
        self.quoted = re.findall(r"^Quoted from this repository, (\S+):\d", self.context, re.M)
        self.pointers = self.context.partition(POINTERS_HEADING)[2].strip().splitlines()
        self.ways = re.findall(r"\[\[(.+?)\]\]", self.context)


class Claude:
    def __init__(self, user, command=None, session="session-1"):
        """With no `command`, the hook runs in this process, unless the test is about processes."""
        self.command = command or (user.starts_processes and hook_command(os.environ))
        self.session = session
        self.project = user.project
        self.transcript = user.home.parent / f"transcript-{session.replace('/', '_')}.jsonl"
        self.environment = {}
        self.host = "claude"
        """Whose hook the payloads are sent to, in this process."""

    def raw(self, payload):
        """Whatever happens, the hook must exit 0 before Claude Code's timeout."""
        environment = {**os.environ, "CLAUDE_PROJECT_DIR": str(self.project), **self.environment}
        if not self.command:
            call = Call(
                uuid.uuid4().hex, self.host, str(self.project), environment, payload, math.inf
            )
            return Answerer(_workspace).answer(call).strip()
        done = subprocess.run(
            ["/bin/sh", "-c", self.command],
            input=payload,
            capture_output=True,
            cwd=self.project,
            env=environment,
            timeout=10,
            check=False,
        )
        assert done.returncode == 0
        return done.stdout

    def send(self, event, **fields):
        payload = {
            "hook_event_name": event,
            "session_id": self.session,
            "transcript_path": str(self.transcript),
            "cwd": str(self.project),
            **fields,
        }
        return Reply(self.raw(json.dumps(payload).encode()), event)

    def start(self, source="startup", **fields):
        return self.send("SessionStart", source=source, **fields)

    def prompt(self, text, **fields):
        reply = self.send("UserPromptSubmit", prompt=text, **fields)
        self.append({"type": "user", "message": {"content": text}})
        return reply

    def tool(self, name, given, event="PreToolUse", **fields):
        return self.send(event, tool_name=name, tool_input=given, **fields)

    def bash(self, command, description="", **fields):
        return self.tool("Bash", {"command": command, "description": description}, **fields)

    def edit(self, path, **fields):
        return self.tool("Edit", {"file_path": str(self.project / path)}, **fields)

    def read(self, path, **given):
        return self.tool("Read", {"file_path": str(self.project / path), **given})

    def tool_ended(self, output="", **fields):
        return self.tool("Bash", {}, "PostToolUse", tool_response=output, **fields)

    def delegate(self, task, agent_type="helper", prompt_id="p1", **given):
        task = {"prompt": task, "subagent_type": agent_type, **given}
        return self.tool("Agent", task, prompt_id=prompt_id)

    def subagent_starts(self, agent, agent_type="helper", prompt_id="p1"):
        return self.send(
            "SubagentStart", agent_id=agent, agent_type=agent_type, prompt_id=prompt_id
        )

    def stop(self, said):
        return self.send("Stop", last_assistant_message=said)

    def says(self, text, tokens, model="some-model"):
        self.append(assistant_row(text, tokens, model))

    def user_types_meanwhile(self, text):
        self.append({"type": "queue-operation", "operation": "enqueue", "content": text})

    def compact(self):
        self.append({"type": "system", "subtype": "compact_boundary"})
        return self.start("compact")

    def append(self, row):
        with self.transcript.open("a") as file:
            file.write(json.dumps(row) + "\n")


def assistant_row(text, tokens, model="some-model"):
    third = tokens // 3
    usage = {
        "input_tokens": tokens - 2 * third,
        "cache_creation_input_tokens": third,
        "cache_read_input_tokens": third,
        "output_tokens": 999,
    }
    content = [{"type": "text", "text": text}]
    return {"type": "assistant", "message": {"model": model, "content": content, "usage": usage}}
