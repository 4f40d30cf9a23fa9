"""Claude Code on a terminal, for what only a person can do: refuse, take back and rewind."""

import json
import os
import pty
import re
import subprocess
import termios
import threading
import time
from contextlib import contextmanager, suppress

from support.clients.programs import INSTALLED
from support.files import write
from support.programs import eventually

ENTER, ESCAPE, UP, ERASE_LINE = "\r", "\x1b", "\x1b[A", "\x15"
_STYLES_AND_SPACES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\s")
# Keys that come closer together than this are taken for a paste.
_KEY_SECONDS = 0.3
_QUESTION_SECONDS = 1.5


class Terminal:
    def __init__(self, device):
        self._device = device
        self._printed = b""
        threading.Thread(target=self._read, daemon=True).start()

    def press(self, *keys):
        for key in keys:
            self._printed = b""
            os.write(self._device, key.encode())
            time.sleep(_KEY_SECONDS)

    def answer(self, key):
        """A question ignores keys at first, lest it take one that was meant for something else."""
        self.wait_for("Do you want")
        time.sleep(_QUESTION_SECONDS)
        self.press(key)

    def send(self, text):
        self.press(text)
        self.wait_for(text.split()[-1])
        self.press(ENTER)

    def wait_for(self, words):
        """Since the last key. The client moves the cursor in place of printing spaces."""
        eventually(lambda: words.replace(" ", "") in self.screen, seconds=60)

    @property
    def screen(self):
        return _STYLES_AND_SPACES.sub("", self._printed.decode(errors="replace"))

    def _read(self):
        with suppress(OSError):
            while block := os.read(self._device, 1 << 16):
                self._printed += block


@contextmanager
def on_a_terminal(client, *options):
    trusted = {str(client.folder): {"hasTrustDialogAccepted": True}}
    known = {"hasCompletedOnboarding": True, "projects": trusted}
    write(client.user.claude / ".claude.json", json.dumps(known))
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 120))
    process = subprocess.Popen(
        [INSTALLED / client.name, "--permission-mode=default", *options],
        cwd=client.folder,
        env={**client.environment(), "TERM": "xterm"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    os.close(theirs)
    try:
        terminal = Terminal(ours)
        terminal.wait_for("for shortcuts")
        yield terminal
    finally:
        process.kill()
        process.wait()
        os.close(ours)
