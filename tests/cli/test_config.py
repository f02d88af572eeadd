from tests.cli.support import Result


def test_a_setting_is_changed_and_unset(cli, store):
    assert cli("config retention.keep_last 5") == Result()
    assert cli("config retention.keep_last") == Result(stdout="5\n")
    assert cli("config retention.keep_last --unset --json") == Result(
        stdout='{"key":"retention.keep_last","value":null}\n'
    )


def test_a_mistyped_key_gets_a_suggestion(cli, store):
    assert cli("config keep_last") == Result(
        stderr=("error: There is no setting keep_last.\nhint: Did you mean retention.keep_last?\n"), status=2
    )
