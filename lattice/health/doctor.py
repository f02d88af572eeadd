"""`doctor`: each thing that can be wrong with a store, with its fix."""

import os
import platform
import sqlite3
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial

from msgspec import Struct

from lattice.cache.embedders import load_embedder
from lattice.cache.manager import CacheManager
from lattice.errors import LatticeError, StoreDamaged
from lattice.git.refs import REPAIR
from lattice.health.checks import Check
from lattice.store.repository import Repository
from lattice.text.formatting import plural
from lattice.verify.derived import REINDEX
from lattice.verify.verify import verify_once
from lattice.verify.writers import despite_writers


class Diagnosis(Struct, frozen=True):
    ok: bool
    checks: list[Check]


def doctor(repository: Repository, cache: CacheManager, others: Iterable[Check]) -> Diagnosis:
    checks = [*despite_writers(repository, lambda: _examine_store(repository, cache)).checks, *others]
    return Diagnosis(all(check.ok for check in checks), checks)


def _examine_store(repository: Repository, cache: CacheManager) -> Diagnosis:
    examinations: dict[str, Callable[[Repository], list[Check]]] = {
        "python": _python,
        "permissions": _permissions,
        "settings": _settings,
        "format": _format,
        "integrity": _integrity,
        "search cache": partial(_cache, cache),
    }
    checks = []
    for name, examine in examinations.items():
        try:
            checks += examine(repository)
        except StoreDamaged as error:
            checks.append(Check(name, False, error.message, REPAIR))
        except LatticeError as error:
            checks.append(Check(name, False, error.message, error.hint))
        except OSError as error:
            checks.append(Check(name, False, str(error), "Check the store's permissions and the free space."))
    return Diagnosis(all(check.ok for check in checks), checks)


def _python(_: Repository) -> list[Check]:
    has_json = sqlite3.sqlite_version_info >= (3, 38) or ("ENABLE_JSON1",) in _sqlite_options()
    detail = f"Python {platform.python_version()} at {sys.executable}, with SQLite {sqlite3.sqlite_version}"
    fix = None if has_json else "Use a Python whose SQLite has JSON support."
    return [Check("python", has_json, detail, fix)]


def _sqlite_options() -> list[tuple[str]]:
    with closing(sqlite3.connect(":memory:")) as db:
        return db.execute("PRAGMA compile_options").fetchall()


def _permissions(repository: Repository) -> list[Check]:
    path = repository.path
    mode = path.stat().st_mode & 0o777
    if os.name != "nt" and mode != 0o700:
        detail = f"the store's mode is {mode:o}, not 700"
        return [Check("permissions", False, detail, f"Run `chmod 700 {path}`.")]
    if not all(os.access(folder, os.W_OK) for folder in (path, *path.glob("objects/pack"))):
        return [Check("permissions", False, "the store is not writable", f"Run `chmod -R u+w {path}`.")]
    return [Check("permissions", True, "writable, and private to its owner")]


def _settings(repository: Repository) -> list[Check]:
    repository.config.require()
    embedder = repository.settings().search.embedder
    load_embedder(embedder)
    return [Check("settings", True, f"valid; the embedder is {embedder}")]


def _format(repository: Repository) -> list[Check]:
    return [Check("format", True, f"version {repository.contents(repository.head()).format}")]


def _integrity(repository: Repository) -> list[Check]:
    report = verify_once(repository, sources=False)
    if not report.ok:
        first = report.problems[0]
        detail = f"{plural(len(report.problems), 'problem')}; the first: {first.detail}"
        return [Check("integrity", False, detail, f"{first.hint} `lattice verify` lists them all.")]
    index = (
        Check("index", False, "made by an older lattice", REINDEX)
        if report.is_stale
        else Check("index", True, "up to date")
    )
    return [Check("integrity", True, f"{plural(report.snapshots, 'snapshot')} verified"), index]


def _cache(cache: CacheManager, _: Repository) -> list[Check]:
    """Being behind is no fault: it catches up by itself, as it does here."""
    passages, damage = cache.read(lambda current: (len(current.index), current.catalog.damage()))
    if damage:
        return [
            Check(
                "search cache",
                False,
                f"incomplete: {damage[0]}",
                f"{REPAIR} If this stays, run `lattice reindex`.",
            )
        ]
    return [Check("search cache", True, f"up to date, with {plural(passages, 'passage')}")]
