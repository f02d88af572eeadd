"""Fake secrets, built at run time so that no scanner finds one in the repository."""

import base64
import json
import random
import string

ALNUM = string.ascii_letters + string.digits


def noise(length, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{length}/{seed}").choices(alphabet, k=length))


def in_json(text, **options):
    return json.dumps({"before": 1, "text": text, "after": [None, "x"]}, **options)


EMBEDDINGS = {
    "plain": lambda text: text,
    "between-lines": lambda text: f"é\n{text}\nend",
    "json": lambda text: in_json(f"one\n{text}\ntwo"),
    "json-edges": lambda text: in_json(text, ensure_ascii=False, separators=(",", ":")) + "\r\n",
    "json-slashes": lambda text: in_json(text).replace("/", "\\/"),
    "json-in-json": lambda text: in_json(in_json(f"one\n\t{text}\ntwo")),
    "json-thrice": lambda text: in_json(in_json(in_json(text))),
}

TOKENS = [
    ("github-token", "ghp" + "_" + noise(36)),
    ("github-token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("gitlab-token", "glpat" + "-" + noise(20)),
    ("aws-key", "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")),
    ("anthropic-key", "sk-" + "ant-api03-" + noise(93, ALNUM + "-_") + "AA"),
    ("openai-key", "sk-" + "proj-" + noise(400, ALNUM + "-_")),
    ("api-key", "sk" + "-" + noise(48)),
    ("google-key", "AI" + "za" + noise(35)),
    ("slack-token", "xox" + "b-1234567890-987654321012-" + noise(24)),
    ("slack-webhook", "hooks.slack" + ".com/services/T0123/B0456/" + noise(24)),
    ("stripe-key", "rk" + "_live_" + noise(24)),
    ("npm-token", "npm" + "_" + noise(36)),
    ("huggingface-token", "hf" + "_" + noise(34, string.ascii_letters)),
    ("sendgrid-key", "SG" + "." + noise(22) + "." + noise(43)),
    ("jwt", "ey" + "J" + noise(33) + ".ey" + "J" + noise(700) + "." + noise(43)),
    ("private-key", base64.b64encode(("-----BEGIN " + "PRIVATE KEY-----\n" + noise(200)).encode()).decode()),
]

WORD = "hunter" + "2"
STRONG = noise(12) + "7"
HEX = noise(32, "0123456789abcdef")

# The text with `§` for the secret, the secret, and its kind.
IN_CONTEXT = [
    ("DB_PASSWORD=§", "sword" + "fish", "password"),
    ("export DB_PASS='§' && run", "p@ss" + '"w0rd', "password"),
    ("PGPASSWORD=§ psql", "Xk9(a" + "!b#2", "password"),
    ("MYSQL_PWD=§", "my.pass" + "1234", "password"),
    ("DJANGO_SECRET_KEY=§", WORD + "-" + STRONG, "credential"),
    ("SECRET_KEY_BASE=§", noise(2000), "credential"),
    ("JWT_SECRET=§", "supersecret" + "value", "credential"),
    ("aws_secret_access_key = §", "/" + noise(19) + "+" + noise(18) + "/", "credential"),
    ("DISCORD_TOKEN=§", noise(24) + "." + noise(6) + "." + noise(27), "credential"),
    ("MAILGUN_KEY=§", HEX, "credential"),
    ("db:\n  password: §\n  port: 1", "sword" + "fish", "password"),
    ("password: § # rotate", "Sommer" + "2024!", "password"),
    ("- name: DB_PASSWORD\n  value: §", STRONG, "password"),
    ('{"name": "API_TOKEN", "value": "§"}', HEX, "credential"),
    ('password = "§"', "correct horse " + "battery staple", "password"),
    ('password = """§"""', WORD, "password"),
    ('{"password": "§", "user": "me"}', WORD, "password"),
    ('{"password":"§"}', 'a\\"b' + "7Kq\\\\", "password"),
    ('{"clientSecret":"§"}', STRONG, "credential"),
    ("{'api_key': '§'}", STRONG, "credential"),
    ('os.environ["API_KEY"] = "§"', STRONG, "credential"),
    ('const token: string = "§";', HEX, "credential"),
    ('apiKey := "§"', STRONG, "credential"),
    ("'password' => '§',", WORD, "password"),
    ('connect(password=b"§")', WORD, "password"),
    ("mysql --password=§ db", "sword" + "fish", "password"),
    ("login --token § now", HEX, "credential"),
    ("<password>§</password>", "sword" + "fish", "password"),
    ("Server=db;Password=§;Encrypt=true", STRONG, "password"),
    ("GET /v1?access_token=§&page=2", HEX, "credential"),
    ("**Password:** §", STRONG, "password"),
    ("DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=§\x1b[0m", STRONG, "password"),
    ('\x1b[34m"password"\x1b[0m: \x1b[32m"§"\x1b[0m', WORD, "password"),
    ("x-api-key: §", HEX, "credential"),
    ("curl -H 'Authorization: Bearer §' x", STRONG, "authorization"),
    ("Authorization: Basic §", base64.b64encode(b"me:" + WORD.encode()).decode(), "authorization"),
    ('{"Authorization": "token §"}', HEX, "authorization"),
    ('headers.set("Authorization", "Bearer §")', STRONG, "authorization"),
    ("authorization: §", HEX, "authorization"),
    ("send Bearer §.", HEX, "authorization"),
    ("postgres://app:§@db:5432/x", "s3cr3t" + "@Pw9", "password"),
    ("redis://:§@cache", "sword" + "fish", "password"),
    ("amqp://app:§@mq/", "ab/cd+" + "Ef9", "password"),
    ("https://§@git.example.com/a", HEX, "password"),
    ("https://§:x-oauth-basic@github.com/a", HEX, "password"),
    ("https://§:@api.example.com/v1", HEX, "password"),
    ("curl.exe -u me:§ https://example.com", WORD, "password"),
    ("DB_PASSWORD: §", "Correct" + "Horse", "password"),
    ("DEPLOY_TOKEN=§", "plainword" + "value", "credential"),
    ("curl -u me:§ https://example.com", WORD, "password"),
    ("curl -fsSu me:§ https://example.com", WORD, "password"),
    ("https://§:x@github.com/a", TOKENS[0][1], "github-token"),
    ("GITHUB_TOKEN=§", TOKENS[0][1], "github-token"),
    ("\x1b[32m§\x1b[0m", TOKENS[0][1], "github-token"),
    ("next=%2Fa%3D§", TOKENS[0][1], "github-token"),
    *(("§", token, kind) for kind, token in TOKENS),
]

HARMLESS = [
    "token = lexer.next()",
    "token = tokens[i + 1]",
    "self.password = password",
    "password = user_password",
    "password = form.cleaned_data",
    "connect(user=user, password=db_pass)",
    "def login(password: str, api_key: Optional[str] = None):",
    "    password: SecretStr",
    "private_key: ed25519.Ed25519PrivateKey,",
    'api_key = os.environ["OPENAI_API_KEY"]',
    "apiKey: process.env.API_KEY_2,",
    "secret = base64.b64decode(encoded_secret_v2)",
    "let token = Token::Ident(name);",
    "if password == expected1:",
    'getpass("Password:").strip("x")',
    'url = "password="+given+"&a=b"',
    'print(f"password={password!r}")',
    "max_tokens = 40960000",
    '{"input_tokens": 123456789, "token": 12345678901234567890123, "password": null}',
    '{"password": 12345678, "secret": true, "api_key": {"a": 1}}',
    '["password=", 123456789, "token:", "b"]',
    '{"password": "Enter your password", "secret": "密码密码"}',
    "PASSWORD=${DB_PASSWORD}",
    "PASSWORD=$DB_PASSWORD",
    "TOKEN=$(cat token.txt)",
    "password: ${{ secrets.PASSWORD }}",
    "API_KEY=<your-key>",
    "API_KEY=your_api_key_here",
    'password = "********"',
    '"apiKey": "OPENAI_API_KEY"',
    'RESET_PASSWORD = "reset-password"',
    "private_key: ~/.ssh/id_ed25519",
    "PWD=/home/me/project1",
    "id-token: write",
    'credentials: "same-origin"',
    'eos_token = "<|endoftext|>"',
    "--- PASS: TestRetry/second-try (0.55s)",
    "test_a.py::test_password::test_one1 PASSED",
    "bin/password:13:import",
    "password: 8-64 characters",
    "private_key = Ed25519PrivateKey.from_private_bytes(d)",
    'USER_PASSWD = "%s:%s" % pair',
    '["passwd:gecos"]',
    f"ssh://{HEX}@jobs.example.com",
    "use --password instead",
    f'{{"nextPageToken": "{HEX}", "signature": "{noise(300)}", "id": "toolu_{noise(24)}"}}',
    "Authorization: Bearer $TOKEN",
    "Authorization: Bearer YOUR_TOKEN",
    "Bearer authentication is required",
    "postgres://user:password@localhost/db",
    "http://localhost:3000/@scope/name",
    "ssh://git@github.com:22/a/b",
    "docker run -u app:staff image",
    "ghp" + "_" + "x" * 36,
    "sk-" + "learn-is-a-library-for-learning",
    "task-" + noise(32),
    noise(80) + "-sk-" + noise(80),
    noise(80) + "/AI" + "za" + noise(35) + "+" + noise(80),
    'if pem.startswith("-----BEGIN ' + 'PRIVATE KEY-----"): return Ed25519PrivateKey',
    f"-----BEGIN CERTIFICATE-----\n{noise(64)}\n-----END CERTIFICATE-----",
]


def key_lines(label="RSA PRIVATE KEY", headers=(), seed=0):
    """A key's lines, and those of them that must not survive."""
    body = base64.encodebytes(random.Random(seed).randbytes(57 * 6 + 8)).decode().split()
    return [f"-----BEGIN {label}-----", *headers, *body, f"-----END {label}-----"], body
