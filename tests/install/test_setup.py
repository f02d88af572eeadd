"""`install`, `uninstall`, and what `doctor` says of them."""

import json
import os
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from lattice import LatticeError, Store
from lattice.health.host_checks import host_checks
from lattice.install import HOSTS, json_text
from lattice.install.mcp_settings import mcp_config
from lattice.install.plans import plan_install, plan_uninstall
from tests.support import PROGRAMS, has, lattice, write

CLAUDE, CODEX, PI = map(
    Path, (".claude/settings.local.json", ".codex/config.toml", ".pi/extensions/lattice.js")
)


def install(host, **options):
    plan_install(host, **options).carry_out()


def uninstall(host, **options):
    plan_uninstall(host, **options).carry_out()


def tree(home):
    paths = (path for path in home.rglob("*") if ".lattice" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def faults(store):
    return [f"{check.detail}. {check.fix}" for check in host_checks(store.path) if not check.ok]


def assert_round_trip(home, host, **options):
    before = tree(home)
    install(host, **options)
    once = tree(home)
    install(host, **options)
    assert tree(home) == once != before
    uninstall(host, **options)
    assert tree(home) == before


@pytest.mark.parametrize("everywhere", [False, True])
@pytest.mark.parametrize("host", HOSTS)
def test_uninstall_leaves_no_trace(store, home, host, everywhere):
    assert_round_trip(home, host, everywhere=everywhere)


@pytest.mark.parametrize(
    "text",
    [
        '{"model":"x"}',
        '\ufeff{\r\n\t"env": {"A": "\\u00e9 é", "B": 1.50}\r\n}',
        '{\n    "permissions": {\n        "allow": ["Read"],\n        "deny": ["Bash(rm:*)"]\n    }\n}\n',
        '{ "hooks" : { "Stop" : [ { "hooks" : [ { "command" : "say \'done" } ] } , 7 ] } }\n',
    ],
)
def test_json_comes_back_byte_for_byte(store, home, text):
    write(CLAUDE, text)
    write(
        home / ".claude.json",
        json.dumps({"projects": {Path.cwd().as_posix(): {"allowedTools": []}}}, indent=2),
    )
    assert_round_trip(home, "claude")


@pytest.mark.parametrize(
    "text",
    [
        "# Only a comment.\n",
        'model = "x"  # No line break follows.',
        '[mcp_servers]\r\n\r\n# Mine.\r\n[mcp_servers.lattice2]\r\ncommand = "y"\r\n\r\n',
    ],
)
def test_toml_comes_back_byte_for_byte(store, home, text):
    write(CODEX, text)
    assert_round_trip(home, "codex")


def test_an_empty_folder_that_was_there_stays(store, home, monkeypatch):
    (home / ".elsewhere").mkdir()
    monkeypatch.setenv("CODEX_HOME", str(home / ".elsewhere"))
    assert_round_trip(home, "codex", everywhere=True)


def test_what_the_user_adds_later_stays(store):
    install("claude")
    install("codex")
    settings, mine = json.loads(CLAUDE.read_text()), {"type": "command", "command": "say done"}
    settings["hooks"]["Stop"][0]["hooks"].append(mine)
    CLAUDE.write_text(json.dumps(settings))
    CODEX.write_text(CODEX.read_text() + "\n# Mine.\n[tui]\nbell = true\n")
    uninstall("claude")
    uninstall("codex")
    assert json.loads(CLAUDE.read_text()) == {"hooks": {"Stop": [{"hooks": [mine]}]}}
    assert CODEX.read_text().strip() == "# Mine.\n[tui]\nbell = true"


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "y" } }\n',
        '[mcp_servers.lattice]\ncommand = "lattice-mcp"\nenv = { LATTICE_ALLOWED_ROOTS = "/logs" }\n',
    ],
)
def test_servers_that_the_user_wrote_keep_their_meaning(store, text, monkeypatch):
    monkeypatch.setenv("PATH", str(PROGRAMS))
    write(CODEX, text)
    install("codex")
    server = tomllib.loads(CODEX.read_text())["mcp_servers"]["lattice"]
    assert server["command"] == ("lattice-mcp" if "/logs" in text else sys.executable)
    uninstall("codex")
    assert tomllib.loads(CODEX.read_text()) == tomllib.loads(text)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_uninstall_leaves_a_server_that_install_did_not_add(store, home, host):
    write(home / ".claude.json", json.dumps(mcp_config(store.path, ["/logs"])))
    write(home / ".claude/settings.json", '{"permissions": {"allow": ["mcp__lattice"]}}')
    write(home / CODEX, '[mcp_servers.lattice]\ncommand = "lattice-mcp"\n')
    before = tree(home)
    uninstall(host, everywhere=True)
    assert tree(home) == before


def test_uninstall_takes_its_server_when_the_hooks_are_gone(store, home):
    install("claude")
    CLAUDE.unlink()
    uninstall("claude")
    assert not (home / ".claude.json").exists()


@pytest.mark.parametrize(
    ("host", "path", "text"),
    [
        ("claude", CLAUDE, '{"model": "x",}'),
        ("claude", CLAUDE, "[]"),
        ("claude", CLAUDE, '{"hooks": {"Stop": "say done"}}'),
        ("claude", CLAUDE, b"\xff\xfe"),
        ("codex", CODEX, "model = "),
        ("codex", CODEX, '[mcp_servers.lattice]\ncommand = "a-namesake"\n'),
        ("codex", CODEX, "# Mine.\nmcp_servers = {}\n"),
        ("pi", PI, "export default () => {};"),
    ],
)
def test_a_file_that_cannot_be_edited_stops_everything(home, host, path, text):
    write(path, text)
    before = tree(home)
    with pytest.raises(LatticeError, match=path.name):
        install(host)
    assert tree(home) == before and not Path(".lattice").exists()


def test_a_file_that_changes_meanwhile_is_not_overwritten(store, home):
    plan = plan_install("claude")
    write(home / ".claude.json", '{"fresh": true}')
    with pytest.raises(LatticeError, match="just changed"):
        plan.carry_out()
    assert (home / ".claude.json").read_text() == '{"fresh": true}'


@pytest.mark.posix("symbolic links")
def test_a_link_and_a_mode_survive(store, home):
    target = write(home / "dotfiles/claude.json", '{"model": "x"}')
    target.chmod(0o640)
    CLAUDE.parent.mkdir()
    CLAUDE.symlink_to(target)
    install("claude")
    assert (
        CLAUDE.is_symlink() and "PostToolUse" in target.read_text() and target.stat().st_mode & 0o777 == 0o640
    )


def test_two_projects_share_claude_codes_file(home, monkeypatch):
    for name in ("a", "b"):
        (home / name).mkdir()
        monkeypatch.chdir(home / name)
        install("claude")
    uninstall("claude")
    assert list(json.loads((home / ".claude.json").read_text())["projects"]) == [(home / "a").as_posix()]


def test_installing_codex_from_the_home_does_not_tie_every_project_to_one_store(home):
    install("codex", everywhere=True)
    before = tree(home)
    install("codex")
    assert tree(home) == before


@pytest.mark.parametrize("host", ["claude", "pi"])
def test_installing_from_the_home_says_that_other_folders_need_more(host):
    assert f"`lattice install {host} --global`" in lattice("install", host).stdout.decode()


def test_the_installed_hook_runs_from_anywhere_with_no_path(home, monkeypatch):
    project = home / "it's a $project"
    write(project / ".git/HEAD", "")
    monkeypatch.chdir(write(project / "src/a.py", "").parent)
    assert b"Would create the store" in lattice("install", "claude", "--dry-run").stdout
    assert not (project / ".lattice").exists() and not (project / CLAUDE).exists()
    assert json.loads(lattice("install", "claude", "--json").stdout)["store"] == str(project / ".lattice")
    (group,) = json.loads((project / CLAUDE).read_text())["hooks"]["PostToolUseFailure"]
    payload = b'{"hook_event_name": "PostToolUseFailure", "error": "a lost grebe"}'
    environment = {name: os.environ.get(name, "") for name in ("HOME", "USERPROFILE", "SYSTEMROOT")}
    environment["CLAUDE_PROJECT_DIR"] = str(project)
    subprocess.run(group["hooks"][0]["command"], shell=True, input=payload, cwd=home, env=environment)
    with Store(project) as store:
        assert has(store, "lost grebe")


def test_doctor_says_nothing_of_a_host_without_lattice(store):
    write(CLAUDE, "{broken")
    write(CODEX, 'model = "x"')
    assert host_checks(store.path) == []


@pytest.mark.parametrize(
    ("host", "path", "old", "new", "cause"),
    [
        (
            "claude",
            CLAUDE,
            Path(sys.executable).as_posix(),
            "/gone/python",
            "/gone/python, which does not exist",
        ),
        ("claude", CLAUDE, '"Stop"', '"Other"', "Stop hook is missing"),
        ("claude", CLAUDE, "hook claude", "hook claude --store .claude", "another store"),
        ("claude", CLAUDE, '"hooks": {', '"hooks": ', "cannot be read"),
        ("claude", CLAUDE, '"hooks": {', '"disableAllHooks": true, "hooks": {', "every hook off"),
        ("claude", Path("../.claude.json"), '"lattice": {', '"other": {', "MCP server is missing"),
        ("pi", PI, "index.js", "old.js", "another installation"),
    ],
)
def test_doctor_finds_what_has_gone_wrong(store, host, path, old, new, cause):
    install(host)
    assert host_checks(store.path) and faults(store) == []
    path.write_text(path.read_text().replace(old, new))
    assert [cause in fault for fault in faults(store)] == [True]


def test_doctor_says_when_only_the_server_is_left(store):
    install("claude")
    CLAUDE.unlink()
    (check,) = host_checks(store.path)
    assert check.ok and f"no hooks in {CLAUDE.absolute()}" in check.detail


def test_installing_again_mends_a_moved_interpreter(store):
    install("claude")
    healthy = CLAUDE.read_text()
    CLAUDE.write_text(healthy.replace(sys.executable, "/gone/python"))
    install("claude")
    assert CLAUDE.read_text() == healthy


def test_doctor_explains_codexs_trust_step_pis_settings_and_pasted_ones(store):
    install("codex", everywhere=True)
    install("pi")
    write(Path(".pi/context-vault.json"), '{"retentionDays": "long"}')
    write(Path(".mcp.json"), '{"mcpServers": {"lattice": {"command": "/gone/lattice-mcp"}}}')
    pi, codex, pasted = faults(store)
    assert "retentionDays" in pi and "/hooks" in codex and "/gone/lattice-mcp" in pasted


def random_value(dice, depth=0):
    kind = dice.choice([dict, list] * (depth < 3) + [str]) if depth else dict
    if kind is str:
        return dice.choice([None, 7, "", '",]} é', "\ud83d"])
    values = [random_value(dice, depth + 1) for _ in range(dice.randrange(4))]
    return values if kind is list else dict(zip(dice.sample("abcd", 4), values, strict=False))


def test_any_json_can_be_rewritten_to_say_any_other():
    dice = random.Random(1)
    for _ in range(500):
        text, wanted = (
            json.dumps(random_value(dice), indent=dice.choice([None, 0, 3, "\t"])),
            random_value(dice),
        )
        assert json.loads(json_text.rewrite(text, wanted)) == wanted, text
