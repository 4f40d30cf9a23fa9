"""A server on loopback that answers as the Anthropic and OpenAI APIs do."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.files import write
from support.programs import eventually

KEY = "sk-test-0123456789abcdef"


class JudgeServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.verdicts = {}
        """By way: the answer and its confidence. Others get a sure no."""
        self.behaviour = "verdicts"
        self.reply_headers = {}
        self.other_settings = ""
        self.released = threading.Event()

    def switch_on(self, user, engine="anthropic", mode="enforce", choose=False):
        url = f"http://127.0.0.1:{self.server_port}{'' if engine == 'anthropic' else '/v1'}"
        gate = {"engine": engine, "mode": mode, "base_url": url, "choose": choose}
        gate |= {"model": "gpt"} if engine == "openai" else {}
        user.configure(f"gate: {json.dumps(gate)}\n{self.other_settings}")
        write(user.home / "keys" / engine, f"{KEY}\n")

    def wait_until_heeded(self, claude, user, prompt, engine="anthropic"):
        """On a busy machine, importing the client can use up a first prompt's time."""
        session = claude.session

        def blocks_everything():
            claude.session += "+"
            self.switch_on(user, engine)
            return not claude.prompt(prompt).ways

        eventually(blocks_everything, seconds=60)
        claude.session = session
        self.requests.clear()
        user.forget_events()

    @property
    def questions(self):
        return [json.loads(request["body"]["messages"][-1]["content"]) for request in self.requests]


@contextmanager
def judge_server():
    with JudgeServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        # Real services quote a bad key back.
        error = {"type": "error", "error": {"code": 502, "message": f"trouble with {KEY}"}}
        match self.server.behaviour:
            case int(status):
                self._send(status, error)
            case "error in a 200":
                self._send(200, error)
            case "error in a choice":
                self._send(200, {"choices": [{**error, "finish_reason": "error"}]})
            case "flagged":
                details = {"reasons": ["harassment"], "flagged_input": "alpha"}
                self._send(403, {"error": {"code": 403, "message": "no", "metadata": details}})
            case "stall":
                self.server.released.wait()
            case _:
                self._send(200, self._completion())

    def _completion(self):
        behaviour, verdicts = self.server.behaviour, []
        for candidate in self.server.questions[-1]["candidates"]:
            answer, confidence = self.server.verdicts.get(candidate["id"], ("no", 1))
            verdicts.append({"id": candidate["id"], "answer": answer, "confidence": confidence})
        text = json.dumps({"verdicts": verdicts[1:] if behaviour == "missing id" else verdicts})
        text = "No, to all of them." if behaviour == "prose" else text
        text = f"```json\n{text}\n```" if behaviour == "fenced" else text
        cut = behaviour == "cut off"
        if self.path.endswith("/messages"):
            content = [{"type": "text", "text": text}]
            reason = "max_tokens" if cut else "end_turn"
            return {"type": "message", "content": content, "stop_reason": reason}
        message = {"role": "assistant", "content": text}
        return {"choices": [{"message": message, "finish_reason": "length" if cut else "stop"}]}

    def _send(self, status, content):
        encoded = json.dumps(content).encode()
        self.send_response(status)
        headers = {"content-type": "application/json", "content-length": len(encoded)}
        for name, value in (headers | self.server.reply_headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            while self.server.behaviour == "drip" and not self.server.released.wait(0.2):
                self.wfile.write(encoded[:1])
                encoded = encoded[1:]
            self.wfile.write(encoded)

    def log_message(self, *_):
        pass
