"""Merges packs. The new pack is durable before an old one goes, so readers always find their object."""

from collections.abc import Container, Iterable
from contextlib import suppress
from itertools import chain

from lattice.errors import StoreDamaged
from lattice.git.objects import Objects
from lattice.git.packs import PackFile, encode_entry, is_whole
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
        _combine(objects, packs, loose=[], keep=None, progress=silent)


def repack(objects: Objects, keep: Container[ObjectId], progress: Progress = silent) -> None:
    """Leaves one pack, with a sound copy of each object in `keep` and nothing else.

    The caller must have found every one of `keep` in the store, and have indexed every pack.
    """
    loose = list(objects.loose())
    _combine(objects, objects.packs, loose, keep, progress)
    kept = {pack.path.stem for pack in objects.packs}
    for path in objects.pack_folder.iterdir():  # What is left of packs that are gone.
        if path.stem not in kept:
            remove_file(path)
    for folder in {objects.loose_path(name).parent for name in loose}:
        remove_folder(folder, ignore_errors=False)
    sync_directory(objects.folder)
    objects.refresh()


def _combine(
    objects: Objects,
    packs: list[PackFile],
    loose: Iterable[ObjectId],
    keep: Container[ObjectId] | None,
    progress: Progress,
) -> None:
    """Copies the objects in `keep` (all, if None) from `packs` and `loose` to a new pack, and deletes
    `packs`.
    """
    total = sum(pack.size for pack in packs)
    done = 0
    entries = chain(*(pack.entries() for pack in packs), ((name, None) for name in loose))
    with objects.writing() as writer:
        for name, entry in entries:
            done += len(entry or b"")
            progress("Repacking", done, total)
            if (keep is None or name in keep) and name not in writer.places:
                if not (entry and is_whole(entry)):  # It is loose, damaged or a delta.
                    entry = encode_entry(*objects.read(name, check=True))
                writer.append(name, entry)
        merged = writer.finish()
    remove_git_summaries(objects)
    for pack in packs:
        if pack.path != merged:
            pack.close()
            for suffix in _PACK_SUFFIXES:
                remove_file(pack.path.with_suffix(suffix))
    sync_directory(objects.pack_folder)
    objects.refresh()


def remove_git_summaries(objects: Objects) -> None:
    """Deletes the lists of packs and commits that `git gc` leaves.

    `git fsck` would report them as wrong once a pack has gone.
    """
    remove_folder(objects.folder / "info")
    for path in objects.pack_folder.glob("multi-pack-index*"):
        remove_file(path)
