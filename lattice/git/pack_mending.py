"""Mends pack files from what they still hold. Nothing is deleted: a damaged file is set aside."""

from collections.abc import Container, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from lattice.errors import StoreDamaged
from lattice.git.entries import TYPE_NAMES, encode_entry, object_id
from lattice.git.objects import Objects
from lattice.git.pack_writer import PackWriter
from lattice.git.packs import PackFile, ends_in_its_checksum
from lattice.git.refs import ObjectId
from lattice.git.repack import remove_git_summaries, repack
from lattice.system.files import (
    ensure_directory,
    move,
    move_into,
    remove_file,
    sync_directory,
    temporary_name,
)


def unindexed_packs(objects: Objects) -> list[Path]:
    """Returns the packs that no reader sees, because their index was lost or never written."""
    packs = sorted(objects.pack_folder.glob("pack-*.pack"))
    return [path for path in packs if not path.with_suffix(".idx").exists()]


def index_again(objects: Objects, paths: Iterable[Path]) -> list[Path]:
    """Makes a new index for each of these files that is an intact pack. Returns those packs."""
    objects.close()  # Windows replaces no open file.
    try:
        return [path for path in paths if path.suffix == ".pack" and _write_index(path)]
    finally:
        objects.refresh()


def _write_index(pack: Path) -> bool:
    """Writes the index of a pack if the pack is intact, and returns whether it did."""
    from dulwich.object_format import SHA1
    from dulwich.pack import PackData

    temporary = temporary_name(pack.parent)
    try:
        with pack.open("rb") as file:
            if not ends_in_its_checksum(file):
                return False
    except FileNotFoundError:
        return False
    with closing(PackData(pack, object_format=SHA1)) as data:
        data.create_index_v2(str(temporary))
    remove_file(pack.with_suffix(".idx"))  # It may be git's, and so read-only.
    move(temporary, pack.with_suffix(".idx"))
    sync_directory(pack.parent)
    return True


def set_aside(objects: Objects, flawed: Iterable[Path], damaged_folder: Path) -> None:
    """Moves damaged packs and loose objects out of the store, once their sound objects have a copy."""
    for path in flawed:
        with objects.writing() as writer:
            for kind, data in _readable_objects(path):
                writer.append(object_id(kind, data), encode_entry(kind, data))
            rescued = writer.finish()
        remove_git_summaries(objects)
        # If only the header or checksum was damaged, the copy has the pack's name and has replaced it.
        if rescued != path:
            objects.close()  # Windows moves no open file.
            for file in (path.with_suffix(".idx"), path):
                if file.exists():
                    move_into(damaged_folder, file)
        objects.reopen()


def _readable_objects(path: Path) -> Iterator[tuple[int, bytes]]:
    """Yields the type and bytes of each object that can still be read from a damaged pack.

    It reads through the index, which leads past damage, and then from the start, in case the index is
    damaged too. Damage surfaces as any of a dozen errors. zlib's checksum guards each object that is read.
    """
    from dulwich.object_format import SHA1
    from dulwich.pack import PackData

    if path.suffix != ".pack":
        return
    with suppress(Exception), closing(PackFile(path)) as pack:
        for name in pack.names():
            with suppress(Exception):
                if (found := pack.find(name)) and object_id(*found) == name:
                    yield found
    with suppress(Exception), closing(PackData(path, object_format=SHA1)) as data:
        for entry in data.iter_unpacked():
            if entry.pack_type_num in TYPE_NAMES:
                yield entry.pack_type_num, b"".join(entry.decomp_chunks)


def set_aside_the_rest(objects: Objects, keep: Container[ObjectId], damaged_folder: Path) -> None:
    """Moves every object that is not in `keep` to a pack in `damaged_folder`."""
    writer = PackWriter(ensure_directory(damaged_folder))
    try:
        for name in sorted(objects.names()):
            if name not in keep:
                with suppress(StoreDamaged):
                    writer.append(name, encode_entry(*objects.read(name)))
        writer.finish()
    finally:
        writer.discard()
    repack(objects, keep)
