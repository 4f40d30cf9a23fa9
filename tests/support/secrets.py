"""Secrets for tests. Each is made at run time, so that no scanner takes a file for a leak."""

import random
import re
import string
import uuid

_ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + string.digits,
    "base64": string.ascii_letters + string.digits + "+/",
    "digits": string.digits,
}
_WORDS = ("walrus", "copper", "meadow", "lantern", "quince", "saddle", "tundra", "velvet")


def filled_in(template, seed):
    """The text with a secret for each `<<kind:length>>`, and those secrets."""
    chooser, secrets = random.Random(seed), []

    def secret(found):
        kind, _, length = found[1].partition(":")
        if length:
            made = "".join(chooser.choices(_ALPHABETS[kind], k=int(length)))
        else:
            words = chooser.sample(_WORDS, 4)
            made = {
                "uuid": str(uuid.UUID(int=chooser.getrandbits(128))),
                "weak": f"{words[0].title()}{chooser.randint(10, 99)}{chooser.choice('!#%*')}",
                "word": words[0] + words[1],
                "phrase": " ".join(words),
            }[kind]
        secrets.append(made)
        return made

    return re.sub(r"<<(\w+(?::\d+)?)>>", secret, template), secrets


def survives(secret, text):
    """Whether any six characters of it are still there."""
    return any(secret[at : at + 6] in text for at in range(max(len(secret) - 5, 1)))
