"""Rewrites packs. The new pack is durable before an old one goes, so readers always find their object."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from lattice.errors import StoreDamaged
from lattice.git.deltas import Delta
from lattice.git.entries import encode_entry
from lattice.git.objects import Objects
from lattice.git.pack_writer import PackWriter
from lattice.git.packs import PackFile, PortableEntry
from lattice.git.refs import ObjectId
from lattice.system.files import remove_file, remove_folder, sync_directory
from lattice.system.progress import Progress, silent

MAX_PACKS = 12
_PACK_SUFFIXES = (".idx", ".pack", ".bitmap", ".rev", ".mtimes", ".keep")


def merge_small_packs(objects: Objects, below: int | None = None) -> None:
    """Merges the smaller packs into one if there are too many. No object is removed.

    A pack is left alone while it is twice the size of all smaller ones together, so each byte is copied a
    logarithmic number of times. Only the packs of fewer than `below` bytes count, if that is given.
    """
    packs = [pack for pack in objects.packs if below is None or pack.size < below]
    if len(packs) <= MAX_PACKS:
        return
    while len(packs) > MAX_PACKS // 2 and packs[0].size >= 2 * sum(pack.size for pack in packs[1:]):
        packs.pop(0)
    # Merging is optional. Damage stays where `verify` will find it, and so does a pack that Windows will not
    # delete because another program keeps it open.
    with suppress(StoreDamaged, PermissionError):
        _replace(objects, packs, _entries(packs, silent))


def repack(objects: Objects, keep: Container[ObjectId], progress: Progress = silent) -> None:
    """Leaves one sound, packed copy of each object in `keep`, and nothing else.

    Only the packs that hold something else, or a second copy, are rewritten. The caller must have found a
    sound copy of every one of `keep` in the store, and have indexed every pack.
    """
    objects.refresh()
    loose = list(objects.loose())
    copies = Counter(chain(loose, *(pack.names() for pack in objects.packs)))
    packs = [
        pack for pack in objects.packs if any(name not in keep or copies[name] > 1 for name in pack.names())
    ]
    del copies
    entries = chain(_entries(packs, progress), ((name, None) for name in loose))
    _replace(objects, packs, ((name, entry) for name, entry in entries if name in keep))
    kept = {pack.path.stem for pack in objects.packs}
    for path in objects.pack_folder.iterdir():  # What is left of packs that are gone.
        if path.stem not in kept:
            remove_file(path)
    for folder in {objects.loose_path(name).parent for name in loose}:
        remove_folder(folder, ignore_errors=False)
    sync_directory(objects.folder)
    objects.refresh()


def copy_with_deltas(
    objects: Objects,
    writer: PackWriter,
    packs: list[PackFile],
    deltas: dict[ObjectId, Delta],
    stored_deltas: Container[ObjectId],
    progress: Progress,
) -> None:
    """Copies every object of `packs`, with those in `deltas` in that form.

    A base must come before its delta, so the order is: whole objects, the new deltas, the stored ones.
    """
    entries = _entries(packs, progress)
    _copy(objects, writer, (item for item in entries if not (item[0] in deltas or item[0] in stored_deltas)))
    _copy(objects, writer, deltas.items())
    if stored_deltas:
        _copy(objects, writer, (item for item in _entries(packs, progress) if isinstance(item[1], Delta)))


def _entries(packs: list[PackFile], progress: Progress) -> Iterator[tuple[ObjectId, PortableEntry]]:
    total = sum(map(len, packs))
    for done, item in enumerate(chain.from_iterable(pack.portable_entries() for pack in packs), 1):
        progress("Repacking", done, total)
        yield item


def _copy(objects: Objects, writer: PackWriter, entries: Iterable[tuple[ObjectId, PortableEntry]]) -> None:
    """Appends the entries. A delta whose base is not in the new pack goes in whole, so no base is kept."""
    for name, entry in entries:
        if name in writer.places:
            continue
        if isinstance(entry, bytes):
            writer.append(name, entry)
        elif entry and entry.base in writer.places:
            writer.append_delta(name, entry)
        else:  # It is loose or damaged, or has lost its base.
            writer.append(name, encode_entry(*objects.read(name, check=True)))


def _replace(
    objects: Objects, packs: list[PackFile], entries: Iterable[tuple[ObjectId, PortableEntry]]
) -> None:
    """Writes `entries` to a new pack, and deletes `packs`."""
    with objects.writing() as writer:
        _copy(objects, writer, entries)
        merged = writer.finish()
    remove_git_summaries(objects)
    for pack in packs:
        if pack.path != merged:
            pack.close()
            for file in files_of(pack):
                remove_file(file)
    sync_directory(objects.pack_folder)
    objects.refresh()


def files_of(pack: PackFile) -> list[Path]:
    """Returns the files that a pack may have, in the order in which to delete them."""
    return [pack.path.with_suffix(suffix) for suffix in _PACK_SUFFIXES]


def remove_git_summaries(objects: Objects) -> None:
    """Deletes the lists of packs and commits that `git gc` leaves.

    `git fsck` would report them as wrong once a pack has gone.
    """
    remove_folder(objects.folder / "info")
    for path in objects.pack_folder.glob("multi-pack-index*"):
        remove_file(path)
