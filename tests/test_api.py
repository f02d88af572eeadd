import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

from lattice import InvalidArgument, Store, api


def names_for_type_checkers():
    """Returns (module, name) for each `from MODULE import NAME as NAME` under `if TYPE_CHECKING`."""
    tree = ast.parse(Path(api.__file__).read_text(encoding="utf-8"))
    block = next(node for node in tree.body if isinstance(node, ast.If))
    return {(line.module, alias.name) for line in block.body for alias in line.names if alias.asname}


def test_type_checkers_and_python_see_the_same_names():
    offered = {(module, name) for module, names in api._EXPORTS.items() for name in names}
    assert offered == names_for_type_checkers()
    assert [name for _, name in offered if not hasattr(api, name)] == []
    assert not hasattr(api, "Bundel")


def test_importing_the_api_loads_none_of_the_modules_that_it_offers_names_from():
    code = "import sys, lattice.api as api; print(sorted(api._EXPORTS.keys() & sys.modules.keys()))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "['lattice.search.choices']\n"  # It holds the defaults of `Store.search`.


def test_help_describes_every_public_method():
    public = [(name, member) for name, member in inspect.getmembers(Store) if not name.startswith("_")]
    assert [name for name, member in public if not member.__doc__] == []


@pytest.mark.parametrize("method", [Store.install, Store.uninstall])
def test_an_unknown_host_is_refused_and_nothing_is_written(method, home):
    with pytest.raises(InvalidArgument, match="claude, codex, pi"):
        method("emacs")
    assert list(home.iterdir()) == []
