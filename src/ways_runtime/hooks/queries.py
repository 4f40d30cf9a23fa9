"""What a tool call gives to scan."""

from ways_runtime.hosts.event import Command, Edit, Event, OtherTool
from ways_runtime.limits import FILES_IN_ONE_CALL
from ways_runtime.scan.in_play import InPlay
from ways_runtime.scan.query import Query


def queries_of_call(event: Event, in_play: InPlay, prose: str = "") -> list[Query]:
    call, queries = event.tool_call, []
    if isinstance(call, Command):
        queries.append(Query("bash", call.line, prose, call.description, folder=call.folder))
    elif isinstance(call, Edit):
        changes = call.changes[:FILES_IN_ONE_CALL]
        queries += [Query("file", change.path, written=change.written) for change in changes]
    tool = call.name if isinstance(call, OtherTool) else event.tool
    if tool and in_play.watch_tools:
        queries.append(Query("tool", tool))
    return queries
