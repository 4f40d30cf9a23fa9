"""What a line of shell really runs, behind its wrappers."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ways_runtime.text.shell import QUOTED, SHELLS, Code, Output, SimpleCommand, parse_script

_BEFORE_A_COMMAND = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
# Each wrapper runs the command that follows it. Beside it are its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(_BEFORE_A_COMMAND, ""),
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "time", "stdbuf", "bunx"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pipx run", "bundle exec", "pnpm exec"), ""),
    **dict.fromkeys(("python -m", "python3 -m", "pnpm dlx", "npm exec"), ""),
    "sudo": "-u -g -h -p -C -D",
    "doas": "-u",
    "env": "-u -C",
    "nice": "-n",
    "watch": "-n",
    "timeout": "-k -s",
    "xargs": "-I -n -P -d -L -a -E -s",
    "npx": "-p --package",
    "uvx": "--from --with --python",
    "uv run": "--with --python --project --directory --extra --group --package --env-file",
    "ssh": "-i -p -o -l -J -F",
}
# These name a time or a host before the command.
_WITH_AN_OPERAND = ("timeout", "ssh")
# Tools that take options before their subcommand, with those that take a value.
_TOOLS = {
    **dict.fromkeys(("terraform", "tofu", "cargo", "go", "pip", "pip3", "systemctl"), ""),
    "git": "-C -c --git-dir --work-tree --namespace",
    "gh": "-R --repo",
    "docker": "-H --host -c --context --config -l",
    "kubectl": "-n --namespace --context --kubeconfig --cluster --user",
    "helm": "-n --namespace --kube-context --kubeconfig",
    "aws": "--profile --region --output --endpoint-url",
    "npm": "--prefix -w --workspace",
    "pnpm": "-C --dir -F --filter",
    "yarn": "--cwd",
    "poetry": "-C --directory",
    "uv": "--directory --project",
}
_ONLY_GRAMMAR = (*_BEFORE_A_COMMAND, "fi", "done", "esac", "}", "for", "case")
# With one of these options, a program that otherwise only reads changes something.
_WRITING_OPTIONS = {
    "find": re.compile("-delete|-fprint"),
    "fd": re.compile("-[xX]|--exec"),
    "sed": re.compile("-[a-zA-Z]*i|--in-place"),
    "awk": re.compile("inplace"),
    "sort": re.compile("-o|--output"),
    "git": re.compile("-[dD]$|--delete|--output"),
}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_MOST_WRAPPERS = 8
_DEEPEST_SHELL = 3
_LONG_QUOTE = re.compile(f"{QUOTED}{{60,}}")


@dataclass(frozen=True)
class Run:
    """One program that a line runs."""

    code: Code
    """From the program's bare name on, without its global options."""
    words: Sequence[str]
    redirected_to: Sequence[str]
    output: Output

    def only_reads(self, read_only: Collection[str]) -> bool:
        writing = _WRITING_OPTIONS.get(self.words[0])
        if self.redirected_to or (writing and any(map(writing.match, self.words))):
            return False
        return any(" ".join(self.words[:count]) in read_only for count in range(1, 5))


@dataclass(frozen=True)
class CommandLine:
    spellings: Sequence[Code]
    """What regexes are tried on: the line, each command as written, and each with a layer off."""
    runs: Sequence[Run]
    is_fully_read: bool

    def only_looks(self, read_only: Collection[str]) -> bool:
        if not self.is_fully_read or not self.runs:
            return False
        return all(run.only_reads(read_only) for run in self.runs)

    def gist(self, read_only: Collection[str]) -> str:
        """What it does. A long quotation, such as a commit's message, is about something else."""
        acting = [run for run in self.runs if not run.only_reads(read_only)] or self.runs
        return "; ".join(_without_long_quotes(run.code) for run in acting)


def read_command_line(text: str, depth: int = 0) -> CommandLine:
    script = parse_script(text)
    spellings, is_fully_read = [script.code], script.is_fully_read
    runs: list[Run] = []
    for command in script.commands:
        for starts in _layers(command):
            spellings += [command.code.part(command.words[index].start) for index in starts]
            words = [word.text for word in command.words[starts[-1] :]]
            inner = _inner_script(words, wrapped=len(starts) > 1)
            if inner and depth < _DEEPEST_SHELL:
                line = read_command_line(inner, depth + 1)
                spellings += line.spellings
                runs += line.runs
                is_fully_read = is_fully_read and line.is_fully_read and not command.redirected_to
            elif words[0] not in _ONLY_GRAMMAR or command.redirected_to:
                run = _run(command, starts[-1])
                spellings += [run.code, _plainly(run, command)]
                if not _ASSIGNMENT.match(words[0]):
                    runs.append(run)
    return CommandLine(list(dict.fromkeys(spellings)), runs, is_fully_read)


def _layers(command: SimpleCommand) -> Iterator[list[int]]:
    """For each program in the command, the words at which its wrappers and then it begin."""
    words = [word.text for word in command.words]
    after_exec = [at + 1 for at, word in enumerate(words[:-1]) if word in ("-exec", "-execdir")]
    for first in (0, *after_exec[:_MOST_WRAPPERS]):
        starts = [first]
        for _ in range(_MOST_WRAPPERS):
            wrapped = _wrapped(words, starts[-1])
            if wrapped is None or wrapped >= len(words):
                break
            starts.append(wrapped)
        yield starts


def _wrapped(words: Sequence[str], at: int) -> int | None:
    if _ASSIGNMENT.match(words[at]):
        while at < len(words) and _ASSIGNMENT.match(words[at]):
            at += 1
        return at
    program = _bare(words[at])
    for name in (" ".join([program, *words[at + 1 : at + 2]]), program):
        if name in _WRAPPERS and words[at : at + 2] != ["command", "-v"]:
            after = _past_options(words, at + len(name.split()), _WRAPPERS[name])
            return after + (name in _WITH_AN_OPERAND)
    return None


def _past_options(words: Sequence[str], at: int, with_values: str) -> int:
    while at < len(words) and words[at].startswith(("-", "+")):
        if words[at] in with_values.split():
            at += 1
        at += 1
    return at


def _inner_script(words: Sequence[str], *, wrapped: bool) -> str | None:
    """Quoted text that is run after all, as by `bash -c "…"` or `ssh host "…"`."""
    has_shell = False
    for word, following in pairwise(words):
        if has_shell and re.fullmatch(r"-\w*c", word):
            return following
        has_shell = has_shell or _bare(word) in SHELLS
    if words[0] == "eval" and len(words) == 2:
        return words[1]
    if wrapped and " " in words[0] and not words[0].startswith(("/", ".", "$")):
        return words[0]
    return None


def _run(command: SimpleCommand, at: int) -> Run:
    words = [word.text for word in command.words]
    program = _bare(words[at])
    rest = at + 1
    if program in _TOOLS:
        rest = _past_options(words, rest, _TOOLS[program])
    if rest >= len(words):
        rest = at + 1
    code = Code(program, program)
    if rest < len(words):
        arguments = command.code.part(command.words[rest].start)
        code = Code(f"{program} {arguments.text}", f"{program} {arguments.masked}")
    return Run(code, [program, *words[rest:]], command.redirected_to, command.output)


def _plainly(run: Run, command: SimpleCommand) -> Code:
    """The run with no quotes and single spaces. What was quoted still counts as quoted."""
    arguments = command.words[len(command.words) - len(run.words) + 1 :]
    masked = (QUOTED * len(word.text) if word.is_quoted else word.text for word in arguments)
    return Code(" ".join(run.words), " ".join([run.words[0], *masked]))


def _bare(program: str) -> str:
    return program.rpartition("/")[2]


def _without_long_quotes(code: Code) -> str:
    kept, start = [], 0
    for quote in _LONG_QUOTE.finditer(code.masked):
        kept.append(code.text[start : quote.start()])
        start = quote.end()
    return " ".join("".join([*kept, code.text[start:]]).split())
