"""A host whose payload is the prompt itself, and whose reply is the guidance in quotes."""

import json

from ways_runtime.hosts.event import Event, Prompt
from ways_runtime.hosts.host import Host
from ways_runtime.hosts.transcript import Transcript
from ways_runtime.text.safe import SizeLimit


class ToyHost(Host):
    title = "Toy"
    limit = SizeLimit(500)
    when_gone = "true"

    def read(self, payload, environment):
        return Event(Prompt(payload.decode()), "said", "one-session", "", Transcript())

    def write(self, event, reply):
        return json.dumps(reply.guidance).encode()
