"""`doctor`: checks what can be wrong with a store, and gives the fix for each fault."""

import os
import platform
import sqlite3
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial

from msgspec import Struct

from lattice.cache.embedders.registry import load_embedder
from lattice.cache.manager import CacheManager
from lattice.errors import LatticeError, StoreDamaged
from lattice.git.refs import REPAIR
from lattice.health.checks import Check
from lattice.health.coverage import check_coverage
from lattice.search.reranking.model import load_reranker
from lattice.store.repository import Repository
from lattice.text.formatting import plural
from lattice.verify.verify import verify_once
from lattice.verify.writers import despite_writers


class Diagnosis(Struct, frozen=True):
    """All of `doctor`'s checks. `ok` says that every one passed."""

    ok: bool
    checks: list[Check]


def doctor(repository: Repository, cache: CacheManager, others: Iterable[Check]) -> Diagnosis:
    """Checks the store, and returns the results followed by `others`, the checks of the agent hosts."""
    checks = [*despite_writers(repository, lambda: _examine_store(repository, cache)).checks, *others]
    return Diagnosis(all(check.ok for check in checks), checks)


def _examine_store(repository: Repository, cache: CacheManager) -> Diagnosis:
    """Runs every check. One that raises counts as failed, and the rest still run."""
    examinations: dict[str, Callable[[Repository], list[Check]]] = {
        "python": _check_python,
        "permissions": _check_permissions,
        "settings": _check_settings,
        "format": _check_format,
        "integrity": _check_integrity,
        "records": check_coverage,
        "search cache": partial(_check_cache, cache),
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


def _check_python(_: Repository) -> list[Check]:
    has_json = sqlite3.sqlite_version_info >= (3, 38) or ("ENABLE_JSON1",) in _sqlite_options()
    detail = f"Python {platform.python_version()} at {sys.executable}, with SQLite {sqlite3.sqlite_version}"
    fix = None if has_json else "Use a Python whose SQLite has JSON support."
    return [Check("python", has_json, detail, fix)]


def _sqlite_options() -> list[tuple[str]]:
    with closing(sqlite3.connect(":memory:")) as db:
        return db.execute("PRAGMA compile_options").fetchall()


def _check_permissions(repository: Repository) -> list[Check]:
    path = repository.path
    mode = path.stat().st_mode & 0o777
    has_modes = sys.platform != "win32"
    if has_modes and mode != 0o700:
        detail = f"the store's mode is {mode:o}, not 700"
        return [Check("permissions", False, detail, f"Run `chmod 700 {path}`.")]
    if not all(os.access(folder, os.W_OK) for folder in (path, *path.glob("objects/pack"))):
        return [Check("permissions", False, "the store is not writable", f"Run `chmod -R u+w {path}`.")]
    return [Check("permissions", True, "writable, and private to its owner" if has_modes else "writable")]


def _check_settings(repository: Repository) -> list[Check]:
    repository.config.require()
    embedder = repository.settings().search.embedder
    load_embedder(embedder)
    if reranker := repository.settings().search.reranker:
        load_reranker(reranker)
    return [Check("settings", True, f"valid; the embedder is {embedder}")]


def _check_format(repository: Repository) -> list[Check]:
    return [Check("format", True, f"version {repository.contents(repository.head()).format}")]


def _check_integrity(repository: Repository) -> list[Check]:
    report = verify_once(repository, sources=False)
    if not report.ok:
        first = report.problems[0]
        detail = f"{plural(len(report.problems), 'problem')}; the first: {first.detail}"
        return [Check("integrity", False, detail, f"{first.hint} `lattice verify` lists them all.")]
    if report.is_stale:
        index = Check("index", True, "partly made by an older lattice; the next `add` renews it")
    else:
        index = Check("index", True, "up to date")
    return [Check("integrity", True, f"{plural(report.snapshots, 'snapshot')} verified"), index]


def _check_cache(cache: CacheManager, _: Repository) -> list[Check]:
    """Brings the search cache up to date, and checks that it could read everything."""
    passages, damage = cache.read(lambda current: (len(current.index), current.catalog.damage()))
    if damage:
        fix = f"{REPAIR} If this stays, run `lattice reindex`."
        return [Check("search cache", False, f"incomplete: {damage[0]}", fix)]
    return [Check("search cache", True, f"up to date, with {plural(passages, 'passage')}")]
