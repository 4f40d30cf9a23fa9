"""The real clients, each pointed at the scripted model and at nothing else."""

import json
import os
import subprocess
from pathlib import Path

from support.files import write
from support.programs import REPOSITORY, run

INSTALLED = REPOSITORY / "tests/clients/node_modules/.bin"
_KEY = "not-a-real-key"
_SECONDS = 120


class Client:
    name = ""
    """As `ways install --host` takes it."""
    program = ""
    """Relative to the folder of installed programs, if it is not called the same."""
    finds_settings_above = True
    """Whether it finds a project's hooks when it starts in a subfolder."""

    def __init__(self, user, model):
        self.user = user
        self.model = model
        self.folder = user.project
        self.exported = {}
        user.account.mkdir(exist_ok=True)

    def say(self, prompt, *replies, resume=False, options=()):
        """Each reply is a tool call, or a list of them. Returns the model's last input."""
        self.plan("main", *replies)
        before = len(self.model.sent_to())
        output = self.run(*self.arguments(prompt, resume), *options)
        assert len(self.model.sent_to()) > before + len(replies), output[-3000:]
        return self.model.sent_to()[-1]

    def plan(self, agent, *replies):
        self.model.plans[agent] = [
            reply if isinstance(reply, list) else [reply] for reply in replies
        ]

    def compact(self):
        """Returns the model's first input afterwards."""
        self.model.is_full = True
        self.say("look around", self.shell("echo one"), resume=True)
        return self.say("go on", self.shell("echo two"), resume=True)

    def waiting(self, subagents):
        """The calls that keep a turn going until its subagents have finished."""
        return []

    def trust_project(self):
        run("git", "init", "--quiet", self.user.project)

    def run(self, *arguments):
        # A pipe would stay open for as long as anything that the client started.
        log = self.user.account / "client.log"
        with log.open("w") as output:
            done = subprocess.run(
                [INSTALLED / (self.program or self.name), *arguments],
                cwd=self.folder,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=_SECONDS,
            )
        assert done.returncode == 0, log.read_text()[-3000:]
        return log.read_text()

    def environment(self):
        scratch = self.user.account / "tmp"
        scratch.mkdir(parents=True, exist_ok=True)
        return {
            **self.user.client_folders,
            "HOME": str(self.user.account),
            "TMPDIR": str(scratch),
            "PWD": str(self.folder),
            "PATH": os.environ["PATH"],
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "HTTP_PROXY": self.model.url,
            "HTTPS_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1",
            **self.own_environment(),
            **self.exported,
        }


class ClaudeCode(Client):
    name = "claude"
    allowed = "Bash,Write,Agent,Skill"

    def compact(self):
        self.run(*self.arguments("/compact", resume=True))
        return self.say("go on", resume=True)

    def transcripts(self):
        return self.user.claude.glob("projects/*/*.jsonl")

    def arguments(self, prompt, resume):
        return ["-p", prompt, f"--allowedTools={self.allowed}", *(["--continue"] * resume)]

    def own_environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_AUTH_TOKEN": _KEY,
            "ANTHROPIC_MODEL": "sonnet",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def shell(self, command):
        return "Bash", {"command": command}

    def write(self, path, text="text"):
        return "Write", {"file_path": str(self.folder / path), "content": text}

    def read(self, path):
        return "Read", {"file_path": str(self.folder / path)}

    def delegate(self, task, **given):
        self.model.plans.setdefault(task, [])
        return "Agent", {"prompt": task, "description": "Help out", **given}


class Codex(Client):
    name = "codex"
    skips_review = True

    def arguments(self, prompt, resume):
        waiver = ["--dangerously-bypass-hook-trust"] * self.skips_review
        start = ["exec", *(["resume", "--last"] * resume), "--skip-git-repo-check"]
        return [*start, *waiver, *self.settings(), prompt]

    def transcripts(self):
        return self.user.account.glob(".codex/sessions/**/*.jsonl")

    def waiting(self, subagents):
        return [("wait_agent", {"timeout_ms": 10_000})] * subagents

    def trust_project(self):
        super().trust_project()
        trusted = f"[projects.{json.dumps(str(self.user.project))}]\ntrust_level = 'trusted'\n"
        write(self.user.account / ".codex/config.toml", trusted)

    def settings(self):
        settings = {
            "model": "gpt-6.3-astra",
            "model_provider": "scripted",
            "model_providers.scripted.name": "scripted",
            "model_providers.scripted.base_url": f"{self.model.url}/v1",
            "sandbox_mode": "danger-full-access",
            "analytics.enabled": False,
            "features.plugins": False,
        }
        return [f"--config={key}={json.dumps(value)}" for key, value in settings.items()]

    def own_environment(self):
        Path(self.user.client_folders["CODEX_HOME"]).mkdir(parents=True, exist_ok=True)
        return {}

    def shell(self, command):
        return "exec_command", {"cmd": command}

    def write(self, path, text="text"):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"

    def read(self, path):
        return self.shell(f"cat {path}")

    def delegate(self, task):
        self.model.plans.setdefault(task, [])
        name = f"helper{len(self.model.plans)}"
        return "spawn_agent", {"message": task, "task_name": name, "fork_turns": "none"}


class Gemini(Client):
    name = "gemini"
    finds_settings_above = False

    def __init__(self, user, model):
        super().__init__(user, model)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        write(user.account / ".gemini/settings.json", json.dumps(settings, indent=2))

    def arguments(self, prompt, resume):
        return ["--model=gemini-2.5-pro", "--yolo", "-p", prompt, *(["--resume=latest"] * resume)]

    def transcripts(self):
        return self.user.account.glob(".gemini/tmp/*/chats/*.jsonl")

    def own_environment(self):
        return {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_API_KEY": _KEY,
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
        }

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def write(self, path, text="text"):
        return "write_file", {"file_path": str(self.folder / path), "content": text}

    def read(self, path):
        return "read_file", {"file_path": str(self.folder / path)}

    def delegate(self, task):
        finish = "complete_task", {"result": {"response": "Finished."}}
        self.model.plans.setdefault(task, []).append([finish])
        return "invoke_agent", {"agent_name": "generalist", "prompt": task}


class OpenCode(Client):
    name = "opencode"
    # Both versions install a program called `opencode`.
    program = "../opencode-ai/bin/opencode.exe"

    def arguments(self, prompt, resume):
        return ["run", *(["--continue"] * resume), prompt]

    def own_environment(self):
        server = {"baseURL": f"{self.model.url}/v1", "apiKey": _KEY}
        settings = {
            "model": "anthropic/claude-sonnet-4-6",
            "enabled_providers": ["anthropic"],
            "provider": {"anthropic": {"options": server}},
            "permission": "allow",
        }
        unwanted = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
        return {
            **{f"OPENCODE_DISABLE_{feature}": "1" for feature in unwanted},
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "npm_config_offline": "true",
            # Its skill tool needs ripgrep, which it would download. Codex brings one.
            "PATH": f"{os.environ['PATH']}:{next(INSTALLED.parent.glob('@openai/**/rg')).parent}",
        }

    def shell(self, command):
        return "bash", {"command": command, "description": ""}

    def write(self, path, text="text"):
        return "write", {"filePath": str(self.folder / path), "content": text}

    def read(self, path):
        return "read", {"filePath": str(self.folder / path)}

    def delegate(self, task):
        self.model.plans.setdefault(task, [])
        return "task", {"prompt": task, "description": "Help out", "subagent_type": "general"}


class OpenCode2(OpenCode):
    program = "opencode2"

    def arguments(self, prompt, resume):
        model = ["--model", "anthropic/claude-sonnet-4-6"]
        return ["run", "--standalone", *model, *(["--continue"] * resume), prompt]

    def shell(self, command):
        return "shell", {"command": command}

    def write(self, path, text="text"):
        return "write", {"path": str(self.folder / path), "content": text}

    def read(self, path):
        return "read", {"path": str(self.folder / path)}

    def delegate(self, task):
        self.model.plans.setdefault(task, [])
        return "subagent", {"prompt": task, "description": "Help out", "agent": "general"}


class Copilot(Client):
    name = "copilot"

    def arguments(self, prompt, resume):
        return ["-p", prompt, *(["--continue"] * resume)]

    compact = ClaudeCode.compact

    def transcripts(self):
        return self.user.account.glob(".copilot/session-state/*/events.jsonl")

    def own_environment(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_API_KEY": _KEY,
            "COPILOT_MODEL": "claude-sonnet-4-6",
        }

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def write(self, path, text="text"):
        return "create", {"path": str(self.folder / path), "file_text": text}

    def read(self, path):
        return "view", {"path": str(self.folder / path)}


CLIENTS = {
    "claude": ClaudeCode,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
    "opencode2": OpenCode2,
    "copilot": Copilot,
}
