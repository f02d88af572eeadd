import pytest

from lattice.errors import InvalidArgument, NameNotFound
from tests.support import has, long_output, say


def named(store):
    return {tag.name: tag.snapshot for tag in store.tags()}


def test_tagging_the_present_takes_in_what_is_pending(store):
    say(store, "s", "hello")
    store.put(long_output("build", "the needle"))
    old, new = store.tag("then", "HEAD"), store.tag("release/1.0")
    assert [snapshot.id for snapshot in store.log()] == [new.snapshot, old.snapshot]
    assert has(store, "the needle", at="release/1.0") and not has(store, "the needle", at="then")


def test_a_tag_moves_only_by_being_deleted_first(store):
    say(store, "s", "hello")
    first = store.tag("v1")
    assert store.tag("v1") == first
    say(store, "t", "more")
    with pytest.raises(InvalidArgument, match="already names"):
        store.tag("v1")
    assert store.untag("v1") == first and store.tags() == []
    with pytest.raises(NameNotFound):
        store.untag("v1")
    store.tag("v1", "HEAD~1")
    assert store.tags() == [first]


@pytest.mark.parametrize(
    "name", ["", "HEAD", "head", "v1~1", "v1^", "a:1", "a@1", "a b", "-d", "a..b", "abcdef1", "obs_12", "v\n"]
)
def test_names_that_could_be_misread_are_refused(store, name):
    with pytest.raises(InvalidArgument):
        store.tag(name)


def test_a_name_cannot_hold_a_secret(store):
    with pytest.raises(InvalidArgument, match="secret"):
        store.tag("ghp_" + "aB3xY9" * 6)


def test_nor_one_that_was_redacted_in_any_script(store):
    store.redact("grünkohl-4417")
    say(store, "s", "hello")
    with pytest.raises(InvalidArgument, match="secret"):
        store.tag("with-grünkohl-4417")
