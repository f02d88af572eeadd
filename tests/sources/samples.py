"""One short conversation in every format, and the means to read it back."""

import json
from io import BytesIO

from lattice.sources.model import Log
from lattice.sources.reader import read, read_stream
from lattice.sources.registry import parser
from objects_format.framing import Record, line_record, restore_encoding

SESSION = "5b0c1f6e-8d0a-4c57-9d43-2f1f6a7be001"
OTHER = "77e4a2c9-31b8-4e0f-a6d2-90c3d5f1e002"
WHEN, WHEN_MS = "2026-08-20T10:00:00Z", 1_787_220_000_000
CWD = "/home/dev/project"

ASK, THINK, OUTPUT, ANSWER = "Où est le café?", "Ask the map.", "café: 3 rue Haute\n", "À gauche."
ARGUMENTS = {"command": "map café"}
ASKED, ANSWERED = ("user", "message", ASK), ("assistant", "message", ANSWER)
THOUGHT, RETURNED = ("assistant", "thinking", THINK), ("tool", "tool_result", OUTPUT)
CALLED = ("assistant", "tool_call", "shell\ncommand: map café")
TALK, WORK, EVERYTHING = (
    [ASKED, ANSWERED],
    [ASKED, CALLED, RETURNED, ANSWERED],
    [ASKED, THOUGHT, CALLED, RETURNED, ANSWERED],
)
PLAIN = [{"role": "user", "content": ASK}, {"role": "assistant", "content": ANSWER}]


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def document(value):
    return json.dumps(value, ensure_ascii=False, indent=1).encode()


def text(words, kind="text"):
    return {"type": kind, "text": words}


def claude(role, content, session=SESSION, **members):
    message = {"role": role, "content": content}
    common = {"uuid": "u1", "sessionId": session, "cwd": CWD, "timestamp": WHEN}
    return {"type": role, "message": message, **common, **members}


def qwen(kind, *parts, **members):
    message = (
        {"message": {"role": "model" if kind == "assistant" else "user", "parts": parts}} if parts else {}
    )
    common = {"uuid": "u1", "parentUuid": None, "sessionId": SESSION, "cwd": CWD, "timestamp": WHEN}
    return {**common, "type": kind, **message, **members}


def copilot(kind, **data):
    return {"type": kind, "data": data, "id": "e1", "timestamp": WHEN}


def codex(payload, kind="response_item"):
    return {"timestamp": WHEN, "type": kind, "payload": payload}


def pi(**message):
    return {"type": "message", "id": "e1", "parentId": None, "timestamp": WHEN, "message": message}


def kiro(kind, *blocks):
    content = [{"kind": name, "data": data} for name, data in blocks]
    return {"version": "v1", "kind": kind, "data": {"content": content}}


def chatgpt(name, *messages):
    nodes = {f"n{n}": {"message": message, "children": []} for n, message in enumerate([None, *messages])}
    return {"title": "Directions", "conversation_id": name, "mapping": nodes, "current_node": "n1"}


def chatgpt_says(role, words, **members):
    content = {"content_type": "text", "parts": [words]}
    return {"author": {"role": role}, "create_time": WHEN_MS / 1000, "content": content, **members}


ANTHROPIC = [
    {"role": "user", "content": ASK},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": THINK, "signature": "c2ln"},
            {"type": "tool_use", "id": "c1", "name": "shell", "input": ARGUMENTS},
        ],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": OUTPUT}]},
    {"role": "assistant", "content": [text(ANSWER)]},
]
FUNCTION = {"name": "shell", "arguments": json.dumps(ARGUMENTS)}
OPENAI = [
    PLAIN[0],
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "function": FUNCTION}]},
    {"role": "tool", "tool_call_id": "c1", "content": OUTPUT},
    PLAIN[1],
]
SHAREGPT = [
    {"from": "human", "value": ASK},
    {"from": "function_call", "value": json.dumps(FUNCTION)},
    {"from": "observation", "value": OUTPUT},
    {"from": "gpt", "value": ANSWER},
]
CODEX_ITEMS = [
    {"type": "message", "role": "user", "content": [text(ASK, "input_text")]},
    {"type": "reasoning", "summary": [text(THINK, "summary_text")], "encrypted_content": "opaque"},
    {"type": "function_call", "call_id": "c1", **FUNCTION},
    {"type": "function_call_output", "call_id": "c1", "output": OUTPUT},
    {"type": "message", "role": "assistant", "content": [text(ANSWER, "output_text")]},
]
GEMINI_HEADER = {"sessionId": SESSION, "projectHash": "0" * 64}
GEMINI_RESULT = [{"functionResponse": {"id": "c1", "name": "shell", "response": {"output": OUTPUT}}}]
GEMINI = [
    {"id": "1", "timestamp": WHEN, "type": "user", "content": [{"text": ASK}]},
    {
        "id": "2",
        "type": "gemini",
        "content": "",
        "thoughts": [{"description": THINK}],
        "toolCalls": [{"id": "c1", "name": "shell", "args": ARGUMENTS, "result": GEMINI_RESULT}],
    },
    {"id": "3", "type": "gemini", "content": ANSWER},
]
BUBBLE_TOOL = {"toolCallId": "c1", "name": "shell", "rawArgs": json.dumps(ARGUMENTS)}
BUBBLES = [
    {"type": 1, "bubbleId": "z", "text": ASK, "createdAt": WHEN},
    {"type": 2, "bubbleId": "y", "text": "", "thinking": {"text": THINK}},
    {"type": 2, "bubbleId": "x", "toolFormerData": {**BUBBLE_TOOL, "result": json.dumps({"output": OUTPUT})}},
    {"type": 2, "bubbleId": "w", "text": ANSWER},
]
OPENCODE_TOOL = {
    "type": "tool",
    "tool": "shell",
    "callID": "c1",
    "state": {"input": ARGUMENTS, "output": OUTPUT},
}
OPENCODE = [
    {"info": {"role": "user", "time": {"created": WHEN_MS}}, "parts": [text(ASK)]},
    {
        "info": {"role": "assistant", "time": {"created": WHEN_MS}},
        "parts": [{"type": "step-start"}, text(THINK, "reasoning"), OPENCODE_TOOL, text(ANSWER)],
    },
]
KIRO_PAIRS = {
    "conversation_id": SESSION,
    "history": [
        {
            "user": {"content": {"Prompt": {"prompt": ASK}}},
            "assistant": {"ToolUse": {"tool_uses": [{"id": "c1", "name": "shell", "args": ARGUMENTS}]}},
        },
        {
            "user": {
                "content": {
                    "ToolUseResults": {
                        "tool_use_results": [{"tool_use_id": "c1", "content": [{"Text": OUTPUT}]}]
                    }
                }
            },
            "assistant": {"Response": {"content": ANSWER}},
        },
    ],
}

QWEN = [
    qwen("user", {"text": ASK}),
    qwen("assistant", {"text": THINK, "thought": True}),
    qwen("assistant", {"functionCall": {"id": "c1", "name": "shell", "args": ARGUMENTS}}),
    qwen("tool_result", {"functionResponse": {"id": "c1", "name": "shell", "response": {"output": OUTPUT}}}),
    qwen("assistant", {"text": ANSWER}),
]

COPILOT = [
    copilot("session.start", sessionId=SESSION),
    copilot("user.message", content=ASK),
    copilot(
        "assistant.message",
        reasoningText=THINK,
        toolRequests=[{"toolCallId": "c1", "name": "shell", "arguments": ARGUMENTS}],
    ),
    copilot("tool.execution_complete", toolCallId="c1", result={"content": OUTPUT}),
    copilot("assistant.message", content=ANSWER),
]
VSCODE_ROUNDS = {
    "toolCallRounds": [
        {
            "thinking": {"text": THINK},
            "toolCalls": [{"id": "c1", "name": "shell", "arguments": json.dumps(ARGUMENTS)}],
        },
        {"response": ANSWER},
    ],
    "toolCallResults": {"c1": {"content": [{"value": OUTPUT}]}},
}
VSCODE = [
    {"kind": 0, "v": {"sessionId": SESSION, "requests": []}},
    {"kind": 2, "k": ["requests"], "v": [{"message": {"text": ASK}}]},
    {"kind": 1, "k": ["requests", 0, "result"], "v": {"metadata": VSCODE_ROUNDS}},
]
AMP_RESULT = {"type": "tool_result", "toolUseID": "c1", "run": {"result": {"output": OUTPUT}}}
AMP = [*ANTHROPIC[:2], {"role": "user", "content": [AMP_RESULT]}, PLAIN[1]]
CONTINUE_STATE = {
    "toolCallId": "c1",
    "toolCall": {"function": {"name": "shell", "arguments": ARGUMENTS}},
    "output": [{"content": OUTPUT}],
}
CONTINUE = [
    {"message": PLAIN[0], "contextItems": []},
    {"message": {"role": "assistant"}, "toolCallStates": [CONTINUE_STATE]},
    {"message": PLAIN[1], "contextItems": []},
]
ZED_REPLY = [
    {"Thinking": {"text": THINK}},
    {"ToolUse": {"id": "c1", "name": "shell", "input": ARGUMENTS}},
    {"Text": ANSWER},
]
ZED = [
    {"User": {"content": [{"Text": ASK}]}},
    {
        "Agent": {
            "content": ZED_REPLY,
            "tool_results": {"c1": {"tool_use_id": "c1", "content": [{"Text": OUTPUT}]}},
        }
    },
]
DROID = [
    {"type": "session_start", "id": SESSION, "title": "Directions", "cwd": CWD},
    *({"type": "message", "id": "m", "parentId": "m", "timestamp": WHEN, "message": m} for m in ANTHROPIC),
]
KIMI = [
    {"type": "metadata", "protocol_version": "1.5"},
    {"type": "context.append_message", "message": PLAIN[0], "time": WHEN_MS},
    *(
        {"type": "context.append_loop_event", "event": event, "time": WHEN_MS}
        for event in (
            {"type": "content.part", "part": {"type": "think", "think": THINK}},
            {"type": "tool.call", "toolCallId": "c1", "name": "shell", "args": ARGUMENTS},
            {"type": "tool.result", "toolCallId": "c1", "result": {"output": OUTPUT}},
            {"type": "content.part", "part": text(ANSWER)},
        )
    ),
]
GOOSE = [
    {"working_dir": CWD, "description": "Directions", "message_count": 5},
    *(
        {"role": role, "created": WHEN_MS // 1000, "content": [block]}
        for role, block in (
            ("user", text(ASK)),
            ("assistant", {"type": "thinking", "thinking": THINK}),
            ("assistant", {"type": "toolRequest", "id": "c1", "toolCall": {"value": FUNCTION}}),
            ("user", {"type": "toolResponse", "id": "c1", "toolResult": {"value": [text(OUTPUT)]}}),
            ("assistant", text(ANSWER)),
        )
    ),
]

# By name: the agent, the lines or the document, and the events expected.
LINE_LOGS = {
    "droid": ("droid", DROID, EVERYTHING),
    "kimi": ("kimi", KIMI, EVERYTHING),
    "vibe": ("vibe", [message | {"injected": False} for message in OPENAI], WORK),
    "goose": ("goose", GOOSE, EVERYTHING),
    "copilot": ("copilot", COPILOT, EVERYTHING),
    "vscode": ("vscode", VSCODE, EVERYTHING),
    "qwen": ("qwen", QWEN, EVERYTHING),
    "claude": ("claude", [claude(m["role"], m["content"]) for m in ANTHROPIC], EVERYTHING),
    "codex": (
        "codex",
        [codex({"id": SESSION, "cwd": CWD}, "session_meta"), *map(codex, CODEX_ITEMS)],
        EVERYTHING,
    ),
    "codex-bare": (
        "codex",
        [{"id": SESSION, "timestamp": WHEN, "instructions": ""}, *CODEX_ITEMS],
        EVERYTHING,
    ),
    "pi": (
        "pi",
        [
            {"type": "session", "version": 3, "id": SESSION, "timestamp": WHEN, "cwd": CWD},
            pi(role="user", content=[text(ASK)]),
            pi(role="assistant", content=[{"type": "thinking", "thinking": THINK}]),
            pi(
                role="assistant",
                content=[{"type": "toolCall", "id": "c1", "name": "shell", "arguments": ARGUMENTS}],
            ),
            pi(role="toolResult", toolCallId="c1", toolName="shell", content=[text(OUTPUT)]),
            pi(role="assistant", content=[text(ANSWER)]),
        ],
        EVERYTHING,
    ),
    "cursor": (
        "cursor",
        [
            {"role": "user", "message": {"content": [text(f"<user_query>\n{ASK}\n</user_query>")]}},
            {"role": "assistant", "message": {"content": [text("[REDACTED]")]}},
            {"role": "assistant", "message": {"content": [text(f"{ANSWER}\n\n[REDACTED]")]}},
        ],
        TALK,
    ),
    "kiro": (
        "kiro",
        [
            kiro("Prompt", ("text", ASK)),
            kiro("AssistantMessage", ("toolUse", {"toolUseId": "c1", "name": "shell", "input": ARGUMENTS})),
            kiro(
                "ToolResults",
                (
                    "toolResult",
                    {"toolUseId": "c1", "content": [{"kind": "json", "data": {"stdout": OUTPUT}}]},
                ),
            ),
            kiro("AssistantMessage", ("text", ANSWER)),
        ],
        WORK,
    ),
    "kiro-payloads": (
        "kiro",
        [
            {"id": str(n), "timestamp": WHEN, "payload": payload}
            for n, payload in enumerate(
                [
                    {"type": "user", "content": ASK},
                    {"type": "tool_call", "toolName": "shell", "toolCallId": "c1", "args": ARGUMENTS},
                    {"type": "tool_result", "toolCallId": "c1", "content": OUTPUT},
                    {"type": "assistant", "content": ANSWER},
                ]
            )
        ],
        WORK,
    ),
    "kiro-header": ("kiro", [{"type": "metadata", "session_id": "k1", "title": "Directions"}, *PLAIN], TALK),
    "gemini": ("gemini", [GEMINI_HEADER, *GEMINI], EVERYTHING),
    "openai-lines": ("generic", OPENAI, WORK),
    "nested": ("generic", [{"timestamp": WHEN, "message": message} for message in PLAIN], TALK),
}
DOCUMENTS = {
    "amp": ("amp", {"v": 1, "id": "T-1", "messages": AMP}, EVERYTHING),
    "cline": (
        "cline",
        {"version": 1, "agent": "lead", "updated_at": WHEN, "sessionId": SESSION, "messages": ANTHROPIC},
        EVERYTHING,
    ),
    "continue": ("continue", {"sessionId": SESSION, "workspaceDirectory": CWD, "history": CONTINUE}, WORK),
    "zed": ("zed", {"updated_at": WHEN, "messages": ZED}, EVERYTHING),
    "anthropic": ("generic", {"model": "m", "messages": ANTHROPIC}, EVERYTHING),
    "openai": ("generic", OPENAI, WORK),
    "responses": ("generic", {"input": CODEX_ITEMS}, EVERYTHING),
    "google": (
        "generic",
        {
            "contents": [
                {"role": "user", "parts": [{"text": ASK}]},
                {"role": "model", "parts": [{"text": ANSWER}]},
            ]
        },
        TALK,
    ),
    "speakers": (
        "generic",
        {"turns": [{"speaker": "Human", "text": ASK}, {"speaker": "AI", "text": ANSWER}]},
        TALK,
    ),
    "sharegpt": ("generic", {"conversations": SHAREGPT}, WORK),
    "preferences": ("generic", {"conversations": SHAREGPT[:1], "chosen": SHAREGPT[3]}, TALK),
    "wrapped": ("generic", {"chat": {"messages": PLAIN}}, TALK),
    "canonical": (
        "canonical",
        {"schema": "context-lattice/v1", "conversation_id": "c", "messages": PLAIN},
        TALK,
    ),
    "cursor-bubbles": ("cursor", {"head": {"composerId": SESSION}, "bubbles": BUBBLES}, EVERYTHING),
    "cursor-messages": ("cursor", {"composerId": SESSION, "messages": PLAIN}, TALK),
    "kiro-ide": (
        "kiro",
        {"sessionId": SESSION, "history": [{"message": message} for message in PLAIN]},
        TALK,
    ),
    "kiro-chat": (
        "kiro",
        {"executionId": "e", "chat": [{"role": "human", "content": ASK}, {"role": "bot", "content": ANSWER}]},
        TALK,
    ),
    "kiro-row": ("kiro", KIRO_PAIRS, WORK),
    "gemini-document": ("gemini", {**GEMINI_HEADER, "messages": GEMINI}, EVERYTHING),
    "opencode": ("opencode", {"info": {"id": "ses_1", "directory": CWD}, "messages": OPENCODE}, EVERYTHING),
    "chatgpt": ("chatgpt", chatgpt("c", chatgpt_says("user", ASK), chatgpt_says("assistant", ANSWER)), TALK),
    "claude-ai": (
        "claude-ai",
        {
            "uuid": SESSION,
            "chat_messages": [
                {"sender": "human", "text": ASK, "content": []},
                {"sender": "assistant", "text": ANSWER, "content": [text(ANSWER)]},
            ],
        },
        TALK,
    ),
}
FILES = {
    **{name: (agent, jsonl(*lines), said) for name, (agent, lines, said) in LINE_LOGS.items()},
    **{name: (agent, document(value), said) for name, (agent, value, said) in DOCUMENTS.items()},
}


class Reading:
    """All that a source gave, read as an import reads it."""

    def __init__(self, found):
        self.logs, self.others, self.bodies, self.records, self.events, self.errors = [], [], [], [], [], []
        for item in found:
            if isinstance(item, Log):
                self._take(item)
            else:
                self.others.append(item)

    def _take(self, log):
        lines, pieces = list(log.lines or ()), list(log.pieces)
        records = [
            (number, Record(line_record(line))) for number, line in enumerate(lines, 1) if line.strip()
        ]
        for piece in (*pieces, *log.sidecars):
            if not piece.framing:
                records.append(
                    (piece.pointer, Record(piece.data, 0, None, piece.pointer, piece.hint, piece.file))
                )
        for place, record in records:
            parsed = parser(log.agent)(record)
            self.records.append(record)
            self.events += parsed.events
            self.errors += [(place, parsed.error)] if parsed.error else []
        self.logs.append(log)
        self.bodies.append(
            b"".join(restore_encoding(lines + [p.data for p in pieces], log.encoding, log.bom))
        )

    @property
    def log(self):
        (log,) = self.logs
        return log

    @property
    def said(self):
        return spoken(self.events)


def spoken(events):
    return [(event.role, event.kind, event.text) for event in events]


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def read_file(path, data=None, **options):
    return Reading(read(path if data is None else write(path, data), **options))


def read_bytes(data, **options):
    return Reading(read_stream(BytesIO(data), **options))


def parse(agent, record, **members):
    data = record if isinstance(record, bytes) else json.dumps(record).encode()
    return parser(agent)(Record(data, **members))
