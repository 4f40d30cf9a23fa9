"""A host, a rule and a format are each one file, and one line in the registry."""

import json
import math
import os

from support.files import write
from ways_runtime import registry
from ways_runtime.delivery.call import Call
from ways_runtime.hooks.answer import Answerer


def test_a_way_fires_through_a_toy_host_a_toy_rule_and_a_toy_format(bundle, user, monkeypatch):
    monkeypatch.setitem(registry.HOSTS, "toy", "toys.toy_host:ToyHost")
    monkeypatch.setitem(registry.RULES, "toy", "toys.toy_rule:ToyRule")
    monkeypatch.setitem(registry.READERS, "toy", "toys.toy_format:Tips")

    user.configure("fire_rule: toy")
    write(user.ways / "tea.tip", "making a hot drink\nWarm the pot.")
    write(user.ways / "tyres.tip", "mending a bicycle\nCarry a spare tube.")
    reply = Answerer().answer(Call("1", "toy", ".", os.environ, b"put the kettle on", math.inf))
    assert json.loads(reply) == "Warm the pot."
    assert user.events("way_fired")[0]["trigger_channel"] == "semantic:toy"
