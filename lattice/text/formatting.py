"""Formats counts, sizes, paths and speakers for people to read."""


def plural(count: int, noun: str) -> str:
    """Returns a count with its noun, as in "1 event" or "1,200 events"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def size(count: float) -> str:
    """Returns a number of bytes with a unit, as in "512 B" or "1.5 MiB"."""
    for unit in ("B", "KiB", "MiB"):
        if abs(count) < 1024:
            return f"{count:.0f} {unit}" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1024
    return f"{count:.1f} GiB"


def relative_path(path: str, folder: str | None) -> str:
    """Returns a path as seen from `folder`, if it lies there. Both may be another system's."""
    return path[len(folder) + 1 :] if folder and path.startswith((f"{folder}/", f"{folder}\\")) else path


def speaker(role: str, kind: str, tool: str | None, name: str | None) -> str:
    """Returns a label for who an event comes from, as in "user", "assistant calls Bash" or "Bash output"."""
    who = name or role
    if kind in ("tool_result", "artifact"):
        return f"{tool or 'tool'} output"
    if kind == "tool_call":
        return f"{who} calls {tool or 'a tool'}"
    if kind == "thinking":
        return f"{who} thinking"
    return who
