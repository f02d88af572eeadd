"""The snapshots, and what each one changed."""

from starlette.responses import Response

from lattice.api import SnapshotInfo
from lattice.errors import NameNotFound
from lattice.web.visit import Visit

_SNAPSHOTS = 50
_CHANGES = 12


def snapshots(visit: Visit) -> Response:
    end = visit.page * _SNAPSHOTS
    found = visit.store.log(limit=end + 1, stat=True)
    return visit.render("log.html", snapshots=visit.piece(found, _SNAPSHOTS), has_more=len(found) > end)


def diff(visit: Visit) -> Response:
    snapshot = visit.store.show(visit.name, limit=1)
    if not isinstance(snapshot, SnapshotInfo):
        raise NameNotFound(f"No snapshot is named {visit.name!r}.")
    end = visit.page * _CHANGES
    changes = visit.store.diff(new=snapshot.id, part=slice(end - _CHANGES, end))
    return visit.render("diff.html", snapshot=snapshot, diff=changes, has_more=changes.size > end)
