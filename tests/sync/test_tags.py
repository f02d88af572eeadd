from tests.support import say


def named(store):
    return {tag.name: tag.snapshot for tag in store.tags()}


def test_tags_travel_clash_and_stay_deleted(machine, hub):
    laptop, desktop = machine("laptop", hub), machine("desktop", hub)

    def exchange():
        for store in (laptop, desktop, laptop):
            store.pull()
            store.push()
        assert named(laptop) == named(desktop)

    say(laptop, "a", "from the laptop")
    say(desktop, "b", "from the desktop")
    low, high = sorted(store.tag("v1").snapshot for store in (laptop, desktop))
    exchange()
    assert named(laptop) == {"v1": low, f"v1-{high[:7]}": high}
    desktop.untag(f"v1-{high[:7]}")
    exchange()
    assert named(laptop) == {"v1": low}
