"""A scripted model on loopback, which speaks each host's API and remembers what it was sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    """A step that calls a tool. Any other step is text, or a function from the last result to a step."""

    tool: str
    arguments: dict | str
    namespace: str | None = None


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests = [], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, request):
        """A request that offers no tools is a host's own errand, such as naming the session."""
        if not request.get("tools") and "additional_tools" not in json.dumps(request):
            return "Noted."
        self.requests.append(request)
        step = self.script.pop(0) if self.script else "Done."
        return step(self.results()[-1]) if callable(step) else step

    def results(self, request=-1):
        """The tool results in one request, as text."""
        sent = self.requests[request]
        return [text for item in sent.get("messages") or sent["input"] for text in _results(item)]


def _results(item):
    if item.get("role") == "tool":
        return [_text(item["content"])]
    if item.get("type", "").endswith("call_output"):
        return [_text(item["output"])]
    blocks = item.get("content") if isinstance(item.get("content"), list) else []
    return [_text(block["content"]) for block in blocks if block.get("type") == "tool_result"]


def _text(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def _messages_events(step, call_id):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": call_id, "name": step.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    usage = {"input_tokens": 50, "output_tokens": 5}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _chat_events(step, call_id):
    delta, finish = {"content": step}, "stop"
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]}
        finish = "tool_calls"
    usage = {"prompt_tokens": 50, "completion_tokens": 5, "total_tokens": 55}
    return [
        {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
    ]


def _responses_events(step, call_id):
    if not isinstance(step, Call):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": call_id, "name": step.tool, "input": step.arguments}
    else:
        item = {"type": "function_call", "call_id": call_id, "name": step.tool, "namespace": step.namespace}
        item["arguments"] = json.dumps(step.arguments)
    usage = {"input_tokens": 50, "output_tokens": 5, "total_tokens": 55}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id, "usage": usage}},
    ]


def _gemini_events(text, call_id):
    return [
        {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}]}
    ]


_APIS = {
    "messages": _messages_events,
    "completions": _chat_events,
    "responses": _responses_events,
    "scripted:streamGenerateContent": _gemini_events,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = _APIS.get(self.path.partition("?")[0].rpartition("/")[2])
        if api is None:
            return self._send("application/json", '{"input_tokens": 50}')
        events = api(self.server.next_step(request), f"call_{len(self.server.requests):04}")
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        lines = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)]
        return self._send("text/event-stream", "".join(lines) + "data: [DONE]\n\n" * (api is _chat_events))

    def _send(self, kind, body):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
