from pathlib import Path

import pytest

from tests.cli.support import Result


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr("lattice.search.reranking.model.fetch_model", lambda folder: Path(folder).resolve())


def test_it_says_where_the_model_is_and_names_it_in_the_settings(cli, chat):
    assert cli("fetch-model reranker") == Result(
        stdout="This store's searches now use the reranker in HOME/project/reranker.\n"
    )
    assert cli("config search.reranker") == Result(stdout="HOME/project/reranker\n")


def test_the_folder_is_a_file(cli, chat):
    Path("notes").touch()
    result = cli("fetch-model notes")
    assert result.status == 2 and "is a file" in result.stderr
