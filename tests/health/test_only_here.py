from contextlib import closing

from lattice import Store
from lattice.health.only_here import OnlyHere, only_here
from lattice.store.repository import Repository
from tests.support import say


def counted(path):
    with closing(Repository(path)) as repository:
        return only_here(repository, repository.head())


def test_with_no_remote_it_counts_tool_results_and_conversations_without_a_log(lived_in):
    with Store(lived_in) as store:
        sizes = [len(store.raw(conversation.id)) for conversation in store.ls()]
        say(store, "s3", "its log is still there")
    assert counted(lived_in) == OnlyHere(2, sum(sizes), 1, len("the archived gecko"))


def test_only_what_came_after_the_push_counts(lived_in, hub):
    assert counted(lived_in) == OnlyHere(0, 0, 0, 0)
    with Store(lived_in) as store:
        log = say(store, "s3", "said after the push")
        store.put("pending")
    size = log.stat().st_size
    log.unlink()
    assert counted(lived_in) == OnlyHere(1, size, 1, len("pending"))
