"""Secrets on the command lines of everyday programs: `mysql -pWORD`, `echo WORD | docker login`."""

import re
from functools import lru_cache

from msgspec import Struct

from lattice.redaction.literals import LONGEST_WORD, is_literal, literal_at, secret_span, text_of
from lattice.redaction.markers import Span
from lattice.redaction.patterns import BLANK, QUOTE, WORD_START, Pattern, before
from lattice.redaction.secret_stores import secrets_in_object
from lattice.redaction.shell import (
    Argument,
    Reader,
    arguments_at,
    assigned,
    attached,
    last_operand,
    option,
    second_half,
)


class SecretOptions(Struct, frozen=True):
    programs: str
    """Names, separated by spaces."""
    action: str
    """A pattern for the subcommand, which only options may precede. Empty if there is none.

    If the subcommand can begin with a word of plain letters, the pattern must spell that word out.
    """
    read: Reader
    kind: str = "password"


_MYSQL = "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlsh mysqlbinlog"
_MARIADB = "mariadb mariadb-dump mariadb-admin"
_MONGO = "mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop mongofiles"
_LDAP = "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd ldapcompare ldapmodrdn"
_REGISTRIES = "docker podman buildah skopeo nerdctl oras crane regctl cosign helm"
_KEYSTORE = "-storepass -keypass -srcstorepass -deststorepass -srckeypass -destkeypass -new"

COMMANDS = [
    # Databases and brokers.
    SecretOptions(f"{_MYSQL} {_MARIADB}", "", attached("-p")),
    SecretOptions("mysqladmin mariadb-admin", "", option("password")),
    SecretOptions(f"{_MONGO} cqlsh cypher-shell arangosh", "", option("-p --password")),
    SecretOptions("redis-cli valkey-cli keydb-cli redis-benchmark", "", option("-a --pass AUTH auth")),
    SecretOptions("redis-server valkey-server", "", option("--requirepass --masterauth")),
    SecretOptions("sqlcmd bcp osql mssql-cli mosquitto_pub mosquitto_sub", "", option("-P")),
    SecretOptions("clickhouse-client influx", "", option("--password -password")),
    SecretOptions("rabbitmqctl", "add_user|change_password|authenticate_user", last_operand(2)),
    SecretOptions("rabbitmqadmin", "", option("-p")),
    SecretOptions("etcdctl", "", second_half("--user", ":")),
    # Logging in.
    SecretOptions(_REGISTRIES, "(?:registry |auth )?login", option("-p --password <<<")),
    SecretOptions("skopeo podman buildah", "", second_half("--creds --src-creds --dest-creds", ":")),
    SecretOptions("helm", "repo add|pull|install|upgrade", option("--password")),
    SecretOptions("oc cf argocd npm pnpm yarn", "login|adduser", option("-p --password")),
    SecretOptions("npm-cli-login twine", "", option("-p")),
    SecretOptions("az", r"login|acr login|(?:sql|mysql|postgres) \S+ \S+|ad sp \S+", option("-p --password")),
    SecretOptions("cargo vault bao", "login|operator unseal", last_operand(1), "credential"),
    SecretOptions("doctl", "", option("-t --access-token"), "credential"),
    SecretOptions("mc mcli", "alias set|config host add", last_operand(4), "credential"),
    SecretOptions("nuget dotnet", "(?:nuget )?push", option("-k -ApiKey"), "credential"),
    SecretOptions("gh", "auth login", option("<<<"), "credential"),
    # Remote access.
    SecretOptions("xfreerdp wlfreerdp", "", attached("/p:", "\\/p:")),
    SecretOptions("sshpass", "", option("-p", until="ssh scp sftp rsync ssh-copy-id")),
    SecretOptions("plink pscp psftp putty", "", option("-pw")),
    SecretOptions(_LDAP, "", option("-w")),
    SecretOptions("ldappasswd slappasswd", "", option("-s")),
    SecretOptions("ipmitool", "", option("-P")),
    SecretOptions("smbclient rpcclient smbget", "", second_half("-U --user", "%")),
    SecretOptions("lftp", "", second_half("-u", ",")),
    SecretOptions("curl", "", second_half("-U --proxy-user", ":")),
    SecretOptions("http xh", "", second_half("-a --auth", ":")),
    SecretOptions("nmcli", "", option("password wifi-sec.psk")),
    SecretOptions("snmpwalk snmpget", "", option("-A -X")),
    # Keys, archives and accounts.
    SecretOptions("openssl", "enc|aes-.*", option("-k")),
    SecretOptions("openssl", "passwd", last_operand(1, 2)),
    SecretOptions("keytool jarsigner", "", option(_KEYSTORE)),
    SecretOptions("ssh-keygen", "", option("-N -P")),
    SecretOptions("gpg gpg2", "", option("--passphrase")),
    SecretOptions("htpasswd mosquitto_passwd", r"-[a-zA-Z]*b[a-zA-Z]*", last_operand(2, 3, 4)),
    SecretOptions("wpa_passphrase", "", last_operand(2)),
    SecretOptions("sudo", "-k?S", option("<<<")),
    SecretOptions("passwd kinit", "", option("<<<")),
    SecretOptions("useradd usermod", "", option("-p")),
    SecretOptions("zip unzip", "", option("-P")),
    SecretOptions("7z 7za 7zz rar unrar", "", attached("-p")),
    SecretOptions("security", r"add-\w+-password", option("-w")),
    SecretOptions("security", r"(?:create|unlock)-keychain", option("-p")),
    SecretOptions("security", "import", option("-P")),
    # Storing a secret.
    SecretOptions("gh", "secret set", option("-b --body <<<"), "credential"),
    SecretOptions("glab", "variable set", option("-v --value"), "credential"),
    SecretOptions("kubectl oc", "create secret", second_half("--from-literal", "="), "credential"),
    SecretOptions(
        "kubectl oc", "create secret|config set-credentials", option("--docker-password --password")
    ),
    SecretOptions("aws", "secretsmanager", option("--secret-string --secret-binary"), "credential"),
    SecretOptions("aws", "ssm put-parameter", option("--value"), "credential"),
    SecretOptions("az", "keyvault secret set", option("--value"), "credential"),
    SecretOptions("vault bao", "kv (?:put|patch)|write secret/.*", assigned, "credential"),
    SecretOptions(
        "fly flyctl supabase doppler infisical modal", "secrets? (?:set|create)", assigned, "credential"
    ),
    SecretOptions("doppler dotnet", "(?:user-)?secrets set", last_operand(2), "credential"),
]

_BY_PROGRAM: dict[bytes, list[tuple[Pattern, SecretOptions]]] = {}
for _command in COMMANDS:
    for _program in _command.programs.encode().split():
        _BY_PROGRAM.setdefault(_program, []).append((Pattern(_command.action), _command))

_PROGRAM = Pattern(rf"{WORD_START}({b'|'.join(_BY_PROGRAM).decode()})(?:\.exe)?(?:( )|({QUOTE}),)")
TRIGGER = Pattern(rf"{WORD_START}(?:{b'|'.join(_BY_PROGRAM).decode()})(?:\.exe)?(?: |{QUOTE},)")

_READS_A_SECRET = (
    r"sudo -k?S|(?:sudo )?(?:chpasswd|passwd|kinit|(?:[\w-]+ ){1,2}login|htpasswd -\w*i"
    r"|(?:gh|docker|podman|gcloud|wrangler|npx wrangler) secrets? |vercel env add)"
)
PIPE_TRIGGER = Pattern(rf"\| ?(?:{_READS_A_SECRET})")

_ECHO = Pattern(rf"(?:echo|printf)(?: -[ne]+| {QUOTE}?%s(?:\\+n)?{QUOTE}?)? ")
_BEFORE_PIPE = Pattern(rf"{QUOTE}?{BLANK}*")
_PORT_MAPPING = Pattern(r"(?:[\d.]+:)+\d+(?:/\w+)?")
_JSON_OBJECT = Pattern(rf"\{{\s*{QUOTE}")
_PLAIN_WORD = rb' ([a-z]++)(?:[ "`\n]|\\++["n])'
"""For Python's `re`: it is tried on every command, and a call of RE2 costs ten times as much."""
_LONGEST_ACTION = 3


def find(data: bytes, start: int, end: int) -> list[Span]:
    """Find the secrets among the arguments of the program whose name is the trigger."""
    program, name_start, name_end = _program_in(data[start:end])
    position = start + name_end
    if _is_part_of_name(data, start, name_start) or _has_other_action(data, position, program):
        return []
    arguments = arguments_at(data, position)
    found: list[Span] = []
    for action, command in _BY_PROGRAM[program]:
        for value in command.read(_after_action(arguments, action)):
            text = text_of(data, value)
            if _JSON_OBJECT.match(data, value.start):
                found += secrets_in_object(data, value.start)
            elif is_literal(text) and not _PORT_MAPPING.covers(text):
                found += secret_span(data, value, command.kind)
    return found


@lru_cache(maxsize=256)
def _program_in(trigger: bytes) -> tuple[bytes, int, int]:
    """Return a trigger's program, where its name starts, and where the text before its arguments does."""
    program = _PROGRAM.match(trigger)
    assert program is not None
    return program.group(1), program.start(1), max(program.start(2), program.start(3))


def _is_part_of_name(data: bytes, start: int, name_start: int) -> bool:
    """Tell whether the program's name, `name_start` bytes into the trigger at `start`, ends another name."""
    previous = before(data, start + name_start, 6)
    is_within_word = name_start == 0 and (previous[-1:].isalnum() or previous.endswith(b"_"))
    return is_within_word or previous.endswith((b".", b"-", b"-name "))


def _has_other_action(data: bytes, position: int, program: bytes) -> bool:
    """Tell from its first words whether a command takes no secret, as `docker run` takes none."""
    actions = [action for action, _ in _BY_PROGRAM[program]]
    if not all(action.source for action in actions):
        return False
    # Most commands are settled here, in a tenth of the time that reading their arguments takes.
    word = re.compile(_PLAIN_WORD).match(data, position)
    if word and not any(word.group(1).decode() in action.source for action in actions):
        return True
    opening = arguments_at(data, position, _LONGEST_ACTION + 1)
    if not opening or opening[0].is_option:
        return not opening
    return not any(_after_action(opening, action) for action in actions)


def _after_action(arguments: list[Argument], action: Pattern) -> list[Argument]:
    """Return the arguments that follow the subcommand, or none if the command has another."""
    if not action.source:
        return arguments
    words = [argument.text for argument in arguments]
    for first, argument in enumerate(arguments):
        for last in range(first + 1, first + 1 + _LONGEST_ACTION):
            if action.covers(b" ".join(words[first:last])):
                return arguments[last:]
        follows_option = first > 0 and arguments[first - 1].is_option
        if not argument.is_option and not follows_option:
            break
    return []


def find_piped(data: bytes, start: int, end: int) -> list[Span]:
    """Find what `echo` pipes into a program that reads a secret. The trigger starts at the pipe."""
    floor = max(0, start - LONGEST_WORD)
    nearest = max(floor, data.rfind(b"echo ", floor, start), data.rfind(b"printf ", floor, start))
    echo = _ECHO.match(data, nearest, start)
    value = literal_at(data, echo.end()) if echo else None
    if not value or _BEFORE_PIPE.skip(data, value.end) != start:
        return []
    if data.endswith(b"chpasswd", start, end):  # It reads `user:password`.
        colon = data.find(b":", value.start, value.end)
        value = value._replace(start=max(value.start, colon + 1))
    return secret_span(data, value, "password") if is_literal(text_of(data, value)) else []
