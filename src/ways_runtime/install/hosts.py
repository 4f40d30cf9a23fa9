"""Which coding agents have our hooks, and which could."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ways_runtime import registry
from ways_runtime.hosts.command import is_current, starts_this_copy
from ways_runtime.hosts.host import Site, host_named
from ways_runtime.problems import WaysError


@dataclass
class HostHealth:
    files: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def may_have_hooks(site: Site) -> Iterator[str]:
    """Those that have ours, and those whose settings cannot be read to find out."""
    for name in registry.HOSTS:
        try:
            hooks = host_named(name).hooks(site)
        except WaysError:
            yield name
        else:
            if hooks.command or hooks.by_plugin:
                yield name


def without_hooks(site: Site) -> list[str]:
    """Of those that are on this machine."""
    served = {*may_have_hooks(site), *may_have_hooks(replace(site, project=None))}
    path = site.environment.get("PATH")
    return [
        name
        for name in registry.HOSTS
        if name not in served and shutil.which(host_named(name).program, path=path)
    ]


def health(site: Site) -> dict[str, HostHealth]:
    """For each host that has hooks, the user's or this project's."""
    found = {name: _health(name, site) for name in registry.HOSTS}
    served = {name: host for name, host in found.items() if host.files}
    # With none, the default host's troubles may well be why.
    return served or {registry.DEFAULT_HOST: found[registry.DEFAULT_HOST]}


def _health(name: str, site: Site) -> HostHealth:
    health, host = HostHealth(), host_named(name)
    for scope in (replace(site, project=None), site):
        try:
            hooks = host.hooks(scope)
        except WaysError as error:
            health.problems.append(str(error))
            continue
        if hooks.command:
            health.files.append(str(hooks.file))
            if not (hooks.intact and starts_this_copy(hooks.command, name)):
                cause = f"the hooks in {hooks.file} were changed, or start another copy"
                health.problems.append(f"{cause}; run `{_install_command(name, scope)}` again")
            elif host.renews_hooks and not is_current(hooks.command, name, site.environment):
                cause = f"the hooks in {hooks.file} are out of date, and cannot be rewritten"
                health.problems.append(f"{cause}; make the file writable")
        elif hooks.by_plugin:
            health.files.append("the plugin")
        health.problems += hooks.problems
    return health


def _install_command(name: str, site: Site) -> str:
    words = ["ways install"]
    if name != registry.DEFAULT_HOST:
        words.append(f"--host {name}")
    if site.project:
        words.append("--project")
    return " ".join(words)
