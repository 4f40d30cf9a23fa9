"""A model on loopback that does as a test says, and keeps all that it is sent."""

import json
import re
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.clients import apis

_APIS = {
    "/messages": apis.messages,
    "/responses": apis.responses,
    "enerateContent": apis.generate_content,
}
# A client asks for a summary with the tools still on offer.
_SUMMARY_REQUEST = re.compile("Respond with TEXT ONLY|</template>")


def markers(sent):
    """How often each test way's `[[name]]` stands in what the model was sent."""
    return Counter(re.findall(r"\[\[([\w/]+)\]\]", sent))


@dataclass
class Request:
    agent: str
    """`main`, a subagent's task, or `aside` for titles and summaries."""
    text: str
    body: str
    """All of the request, with its system prompt and tools."""


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.plans = {"main": []}
        """For each agent, the tool calls of its next replies. With none left, it only speaks."""
        self.first_words = "One moment."
        self.last_words = "That is all."
        self.aside = "<summary>\n## Objective\nWe talked.\n</summary>"
        """The answer to a request that offers no tools."""
        self.on_aside = lambda request: None
        self.tokens = 1000
        self.is_full = False
        """While true it reports a full context, until it is asked for a summary."""

    def sent_to(self, agent="main"):
        return [request.text for request in self.requests if request.agent == agent]

    def last_body(self):
        return [request.body for request in self.requests if request.agent == "main"][-1]

    def answer(self, body):
        turns = body.get("messages") or body.get("input") or body.get("contents") or []
        agent = self._agent(body, turns)
        self.requests.append(Request(agent, *map(_as_text, (turns, body))))
        if agent == "aside":
            self.is_full = False
            self.on_aside(self.requests[-1])
            return apis.Answer(self.aside, [], 100)
        tokens = 1_000_000 if self.is_full else self.tokens
        if self.plans[agent]:
            return apis.Answer(self.first_words, self.plans[agent].pop(0), tokens)
        return apis.Answer(self.last_words, [], tokens)

    def _agent(self, body, turns):
        if not apis.tools_offered(body) or _SUMMARY_REQUEST.search(json.dumps(turns[-2:])):
            return "aside"
        # A parent has the task too, but only after its own first reply.
        opening = []
        for turn in turns:
            if turn.get("role") in ("assistant", "model"):
                break
            opening.append(json.dumps(turn))
        tasks = (task for task in self.plans if task != "main" and task in "".join(opening))
        return next(tasks, "main")


@contextmanager
def scripted_model():
    with Model() as model:
        threading.Thread(target=model.serve_forever, args=[0.02], daemon=True).start()
        yield model
        model.shutdown()


class _Handler(BaseHTTPRequestHandler):
    """It is also the clients' proxy, and forwards nothing, so they reach no other server."""

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        body = json.loads(content)
        whole, events = api(body, self.server.answer(body))
        if body.get("stream") or "stream" in path:
            self._send("text/event-stream", "".join(map(_server_sent, events)))
        else:
            self._send("application/json", json.dumps(whole))

    def _send(self, kind, text):
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _as_text(content):
    return json.dumps(content, ensure_ascii=False)


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
