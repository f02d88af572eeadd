"""Small things as people read them."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if abs(count) < 1024:
            return f"{count:.0f} {unit}" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1024
    return f"{count:.1f} GiB"


def speaker(role: str, kind: str, tool: str | None, name: str | None) -> str:
    """Who an event comes from."""
    who = name or role
    if kind in ("tool_result", "artifact"):
        return f"{tool or 'tool'} output"
    return {"thinking": f"{who} thinking", "tool_call": f"{who} calls {tool or 'a tool'}"}.get(kind, who)
