"""Finds the records of a log that the person undid, by rewinding or by editing an earlier prompt."""

from collections.abc import Sequence

from msgspec.structs import replace

from lattice.sources.model import Parsed, TreePlace

_NOWHERE = TreePlace()


def place_of(parsed: Parsed) -> TreePlace:
    """Returns a record's place among the turns. A prompt starts one, but an answer to a tool does not."""
    place = parsed.place or _NOWHERE
    is_prompt = False
    for event in parsed.events:
        if event.kind == "tool_result" and event.call:
            return place
        is_prompt = is_prompt or (event.role == "user" and not event.echo)
    return replace(place, starts_turn=True) if is_prompt else place


def abandoned_positions(records: Sequence[TreePlace]) -> set[int]:
    """Returns the positions of the abandoned records, given the places of all of a version's records."""
    has_rewinds = any(
        record.rewinds_to or record.rewinds_turns or record.keeps_turns is not None or record.is_withdrawn
        for record in records
    )
    positions = _rewound(records) if has_rewinds else set()
    if left_behind := _left_behind(records):
        positions.update(position for position, record in enumerate(records) if record.id in left_behind)
    return positions


def _rewound(records: Sequence[TreePlace]) -> set[int]:
    """Returns the positions that are withdrawn, by later records or by their own."""
    withdrawn: set[int] = set()
    first_positions: dict[str, int] = {}
    turns: list[int] = []
    for position, record in enumerate(records):
        start = position
        if record.rewinds_to:
            start = first_positions.get(record.rewinds_to, position)
        elif record.rewinds_turns and turns:
            start = turns[-record.rewinds_turns :][0]
            del turns[-record.rewinds_turns :]
        elif record.keeps_turns is not None and (undone := turns[record.keeps_turns :]):
            del turns[record.keeps_turns :]
            start = undone[0] + (undone[0] in turns[-1:])  # A record that holds a kept turn too stands.
        withdrawn.update(range(start, position + record.is_withdrawn))
        if record.id:
            first_positions.setdefault(record.id, position)
        turns += [position] * (record.starts_turn if record.turn_count is None else record.turn_count)
    return withdrawn


def _left_behind(records: Sequence[TreePlace]) -> set[str]:
    """Returns the ids of the turns that branch off the path to the latest turn, and of all below them.

    Logs also fork for parallel tool calls, progress reports and retries, but no turn starts on those
    branches. A part of the log that is not joined to the path, as after a lost record, is left alone.
    """
    nodes = _nodes(records)
    if not any(node.parent_id for node in nodes.values()):
        return set()
    children: dict[str | None, list[str]] = {}
    for name, node in nodes.items():
        children.setdefault(node.parent_id, []).append(name)

    turns = [name for name, node in nodes.items() if node.starts_turn]
    stated = [record.current_id for record in records if record.current_id in nodes]
    ends = stated or turns
    path = _path_to(ends[-1] if ends else None, nodes)
    forks: set[str | None] = set(path)
    if path and nodes[path[-1]].parent_id is None and nodes[path[-1]].starts_turn:
        forks.add(None)  # The very first prompt may have been edited.

    left: set[str] = set()
    waiting = [child for fork in forks for child in children.get(fork, ()) if child not in forks]
    while waiting:
        name = waiting.pop()
        if nodes[name].starts_turn or nodes[name].parent_id in left:
            left.add(name)
        waiting += children.get(name, ())
    return left


def _nodes(records: Sequence[TreePlace]) -> dict[str, TreePlace]:
    """Returns the first record with each id. A compaction may write a record again with a new parent."""
    nodes: dict[str, TreePlace] = {}
    false_parents: set[str] = set()
    previous = None
    for record in records:
        if record.id and record.id not in nodes:
            nodes[record.id] = (
                replace(record, parent_id=previous) if record.parent_id in false_parents else record
            )
            previous = record.id
            if record.never_forks:
                false_parents.add(record.id)
    return nodes


def _path_to(name: str | None, nodes: dict[str, TreePlace]) -> list[str]:
    """Returns a record's id and those of its ancestors, nearest first."""
    path: dict[str, None] = {}
    while name in nodes and name not in path:
        path[name] = None
        name = nodes[name].parent_id
    return list(path)
