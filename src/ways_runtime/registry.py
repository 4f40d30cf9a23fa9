"""The three seams. An implementation is one module or folder, and one line here.

They are named, not imported, so that a hook call loads only those that it uses, and so that no
other module can come to depend on one of them.
"""

from functools import cache
from pkgutil import resolve_name
from typing import Any

# See hosts/host.py.
HOSTS = {
    "claude": "ways_runtime.hosts.claude:ClaudeCode",
    "codex": "ways_runtime.hosts.codex:Codex",
    "gemini": "ways_runtime.hosts.gemini:Gemini",
    "opencode": "ways_runtime.hosts.opencode:OpenCode",
    "cursor": "ways_runtime.hosts.cursor:Cursor",
    "copilot": "ways_runtime.hosts.copilot:Copilot",
}

# See matching/rule.py. The keys are the values of the `fire_rule` setting.
RULES = {
    "reference": "ways_runtime.matching.reference:ReferenceRule",
    "fitted": "ways_runtime.matching.fitted:FittedRule",
}
# See library/reader.py. The keys are the values of the `read` setting.
READERS = {
    "skills": "ways_runtime.library.readers.skills:Skills",
    "claude-rules": "ways_runtime.library.readers.rules:ClaudeRules",
    "cursor": "ways_runtime.library.readers.rules:CursorRules",
    "copilot": "ways_runtime.library.readers.rules:CopilotInstructions",
    "ways": "ways_runtime.library.readers.way_files:WayFiles",
}

OWN_FORMAT = "ways"
SKILLS = "skills"
# They have a reader of their own, which does not walk a folder. See library/documents/.
DOCUMENTS = "docs"
DEFAULT_HOST = "claude"
DEFAULT_RULE = "fitted"
# For a bundle that cannot serve the rule that is asked for.
FALLBACK_RULE = "reference"


@cache
def load(implementation: str) -> Any:
    return resolve_name(implementation)
