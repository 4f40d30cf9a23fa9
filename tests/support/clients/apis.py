"""One answer in each maker's wire format: whole, and as the events of a stream."""

import json
import secrets
from typing import NamedTuple

OUTPUT_TOKENS = 7


class Answer(NamedTuple):
    words: str
    calls: list
    """Each a tool's name and its input."""
    tokens: int


def tools_offered(body):
    inline = (tool for item in body.get("input", []) for tool in item.get("tools", []))
    return [*body.get("tools", []), *inline]


def messages(body, answer):
    usage = {"input_tokens": answer.tokens, "output_tokens": OUTPUT_TOKENS}
    head = {"id": _name("msg"), "type": "message", "role": "assistant", "model": body["model"]}
    ending = {"stop_reason": "tool_use" if answer.calls else "end_turn"}
    content = [{"type": "text", "text": answer.words}]
    pieces = [({"type": "text", "text": ""}, {"type": "text_delta", "text": answer.words})]
    for tool, given in answer.calls:
        call = {"type": "tool_use", "id": _name("toolu"), "name": tool, "input": {}}
        content.append({**call, "input": given})
        pieces.append((call, {"type": "input_json_delta", "partial_json": json.dumps(given)}))

    def stream():
        yield {"type": "message_start", "message": {**head, "content": [], "usage": usage}}
        for place, (opening, rest) in enumerate(pieces):
            yield {"type": "content_block_start", "index": place, "content_block": opening}
            yield {"type": "content_block_delta", "index": place, "delta": rest}
            yield {"type": "content_block_stop", "index": place}
        yield {"type": "message_delta", "delta": ending, "usage": usage}
        yield {"type": "message_stop"}

    return {**head, **ending, "content": content, "usage": usage}, stream()


def responses(body, answer):
    said = [{"type": "output_text", "text": answer.words}]
    output = [{"type": "message", "id": _name("msg"), "role": "assistant", "content": said}]
    output += [_response_call(body, tool, given) for tool, given in answer.calls]
    usage = {"input_tokens": answer.tokens, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = sum(usage.values())
    response = {"id": _name("resp"), "status": "completed", "output": output, "usage": usage}
    done = [{"type": "response.output_item.done", "item": item} for item in output]
    return response, [*done, {"type": "response.completed", "response": response}]


def _response_call(body, tool, given):
    """A tool that is not on offer is reached through `exec`, which runs JavaScript."""
    ids = {"id": _name("fc"), "call_id": _name("call")}
    for group in tools_offered(body):
        if any(tool_spec["name"] == tool for tool_spec in group.get("tools", [])):
            named = {"name": tool, "namespace": group["name"]}
            return {**ids, **named, "type": "function_call", "arguments": json.dumps(given)}
    script = f"text(await tools.{tool}({json.dumps(given)}))"
    named = {"name": "exec", "namespace": "functions"}
    return {**ids, **named, "type": "custom_tool_call", "input": script}


def generate_content(_body, answer):
    calls = [{"functionCall": {"name": tool, "args": given}} for tool, given in answer.calls]
    content = {"role": "model", "parts": [{"text": answer.words}, *calls]}
    response = {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": answer.tokens, "candidatesTokenCount": OUTPUT_TOKENS},
    }
    return response, [response]


def _name(kind):
    return f"{kind}_{secrets.token_hex(12)}"
