"""One user's folders."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from support.files import write, write_way


@dataclass
class User:
    home: Path
    claude: Path
    project: Path
    starts_processes: bool = False
    """Whether their hook runs through the installed command and a resident."""

    @property
    def account(self):
        """What other programs take for the home folder."""
        return self.home.parent / "account"

    @property
    def client_folders(self):
        return {
            "CLAUDE_CONFIG_DIR": str(self.claude),
            "CODEX_HOME": str(self.account / ".codex"),
            "COPILOT_HOME": str(self.account / ".copilot"),
            "GEMINI_CLI_HOME": str(self.account),
            "XDG_CONFIG_HOME": str(self.account / ".config"),
        }

    @property
    def ways(self):
        return self.home / "ways"

    @property
    def project_ways(self):
        return self.project / ".claude" / "ways"

    @property
    def store(self):
        return self.home / "state" / "store.sqlite"

    @property
    def claude_settings(self):
        return self.claude / "settings.json"

    def configure(self, more=""):
        """Switches the starter's ways off, so that they cannot disturb the test's."""
        write(self.home / "config.yaml", f'ways: {{"*": false, "t/*": true}}\n{more}\n')

    def write_way(self, way, frontmatter, body=None, file=None):
        return write_way(self.ways, way, frontmatter, body, file)

    def installed_command(self):
        hooks = json.loads(self.claude_settings.read_text())["hooks"]
        return hooks["UserPromptSubmit"][-1]["hooks"][0]["command"]

    def events(self, *kinds):
        with closing(sqlite3.connect(self.store)) as database:
            rows = database.execute("SELECT kind, way, agent, data FROM events ORDER BY id")
            return [
                {"kind": kind, "way": way, "agent": agent, **json.loads(data)}
                for kind, way, agent, data in rows
                if kind in kinds
            ]

    def forget_events(self):
        with closing(sqlite3.connect(self.store)) as database, database:
            database.execute("DELETE FROM events")

    def age(self, table, seconds, column="at"):
        with closing(sqlite3.connect(self.store)) as database, database:
            database.execute(f"UPDATE {table} SET {column} = {column} - ?", [seconds])

    def errors(self):
        return "\n".join(f"{event['way']}: {event['message']}" for event in self.events("error"))
