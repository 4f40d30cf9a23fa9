"""A host whose payload is the prompt itself, and whose reply is the guidance in quotes."""

import json

from ways_runtime.hosts.event import Event, Prompt, Transcript
from ways_runtime.hosts.host import Host


class NoTranscript(Transcript):
    def usage(self):
        return None


class ToyHost(Host):
    title = "Toy"
    room = 500
    when_gone = "true"

    def read(self, payload, environment):
        return Event(Prompt(payload.decode()), "said", "one-session", "", NoTranscript())

    def write(self, event, reply):
        return json.dumps(reply.guidance).encode()
