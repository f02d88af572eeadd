import random
from datetime import UTC, datetime, timedelta

import pytest

from lattice.removal.retention import kept_snapshots
from lattice.store.config import RetentionSettings
from objects_format.commits import Snapshot

NOW = datetime(2026, 2, 10, 12, tzinfo=UTC)


def milliseconds(moment):
    return int(moment.timestamp()) * 1000


def random_history(chance):
    """(time, automatic), newest first, with gaps from none to weeks."""
    history, moment = [], NOW
    for _ in range(chance.randint(1, 60)):
        moment -= timedelta(hours=chance.choice([0, 1, 5, 24, 30, 200, 900]))
        history.append((moment, chance.random() < 0.7))
    return history


def kept(history, policy):
    common = {"root": "", "tree": b"", "parents": (), "host": "", "message": ""}
    snapshots = [
        Snapshot(id=str(number), time=milliseconds(moment), automatic=automatic, **common)
        for number, (moment, automatic) in enumerate(history)
    ]
    return set(map(int, kept_snapshots(snapshots, policy, milliseconds(NOW))))


def model_keeps(number, history, rules):
    """Asks of one snapshot what the manual says, by looking at all those that are newer."""
    moment, automatic = history[number]
    newer = history[:number]

    def opens_period(pattern, among, count):
        periods = {time.strftime(pattern) for time, _ in among}
        return moment.strftime(pattern) not in periods and len(periods) < count

    if not rules:
        hooks = [snapshot for snapshot in newer if snapshot[1]]
        return not automatic or NOW - moment <= timedelta(days=7) or opens_period("%F", hooks, 10**9)
    return (
        number < rules.get("keep_last", 0)
        or opens_period("%F", newer, rules.get("keep_daily", 0))
        or opens_period("%G-%V", newer, rules.get("keep_weekly", 0))
        or opens_period("%Y-%m", newer, rules.get("keep_monthly", 0))
        or history[0][0] - moment < timedelta(hours=int(rules.get("keep_within", "0h")[:-1]))
    )


@pytest.mark.parametrize("seed", range(2))
def test_keep_rules_agree_with_a_model(seed):
    chance = random.Random(seed)
    for _ in range(100):
        rules = {f"keep_{rule}": chance.randint(1, 8) for rule in ("last", "daily", "weekly", "monthly")}
        rules["keep_within"] = f"{chance.choice([1, 24, 30, 1000])}h"
        rules = {rule: value for rule, value in rules.items() if chance.random() < 0.3}
        history = random_history(chance)
        expected = {0, *(number for number in range(len(history)) if model_keeps(number, history, rules))}
        assert kept(history, RetentionSettings(**rules)) == expected, rules


def test_a_snapshot_from_the_future_does_not_push_the_others_out():
    history = [(NOW - timedelta(hours=hours), False) for hours in (1, -9000, 2, 50)]
    assert kept(history, RetentionSettings(keep_within="1d")) == {0, 1, 2}
