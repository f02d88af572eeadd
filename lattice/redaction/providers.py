"""Tokens that name their provider by a prefix, such as `ghp_`, and so need no context."""

from lattice.redaction.heuristics import looks_encoded, looks_generated, syllables
from lattice.redaction.markers import MARKER, Span
from lattice.redaction.patterns import BASE64, COLOUR, SLASH, Pattern, before
from objects_format.markers import OPENING

_ALNUM = "[A-Za-z0-9]"
_URLSAFE = r"[\w-]"

# The kind, its prefixes, and the pattern of what follows the prefix.
_PROVIDERS = [
    ("age-key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    ("anthropic-key", "sk-ant-", _URLSAFE + "{20,}"),
    ("api-key", "sk-", _URLSAFE + "{20,}"),
    ("atlassian-token", "ATATT3", r"[\w=-]{40,}"),
    ("aws-key", "AKIA ASIA ABIA ACCA", "[A-Z0-9]{16}"),
    ("databricks-token", "dapi", r"[0-9a-f]{32}(?:-\d)?"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", "[0-9a-f]{64}"),
    ("docker-token", "dckr_pat_ dckr_oat_", _URLSAFE + "{24,}"),
    ("doppler-token", "dp.pt. dp.st. dp.sa.", r"(?:[\w-]+\.)?[A-Za-z0-9]{40,}"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", _ALNUM + "{20,}"),
    ("github-token", "github_pat_", r"\w{36,}"),
    ("gitlab-token", "glpat- gldt- glrt- glptt-", r"[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("google-key", "AIza", _URLSAFE + "{30,}"),
    ("google-key", "GOCSPX-", _URLSAFE + "{24,}"),
    ("google-token", "ya29.", r"(?:\w\.)?[\w-]{20,}"),
    ("grafana-token", "glsa_ glc_", r"[\w+/=]{32,}"),
    ("groq-key", "gsk_", _ALNUM + "{40,}"),
    ("huggingface-token", "hf_", _ALNUM + "{30,}"),
    ("jwt", "eyJ", r"[\w-]{8,}=*\.[\w-]{3,}=*\.[\w-]*(?:\.[\w-]{8,}\.[\w-]{8,})?"),
    ("langsmith-key", "lsv2_pt_ lsv2_sk_", r"\w{32,}"),
    ("linear-key", "lin_api_", _ALNUM + "{32,}"),
    ("notion-token", "ntn_", _ALNUM + "{40,}"),
    ("npm-token", "npm_", _ALNUM + "{32,}"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin-", _URLSAFE + "{20,}"),
    ("perplexity-key", "pplx-", _ALNUM + "{40,}"),
    ("postman-key", "PMAK-", "[0-9a-f]{24}-[0-9a-f]{34}"),
    ("pypi-token", "pypi-Ag", _URLSAFE + "{40,}"),
    ("replicate-token", "r8_", _ALNUM + "{36,}"),
    ("rubygems-key", "rubygems_", "[0-9a-f]{48}"),
    ("sendgrid-key", "SG.", r"[\w-]{16,}\.[\w-]{32,}"),
    ("sentry-token", "sntrys_ sntryu_", r"[\w+/=]{40,}"),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", "[0-9a-fA-F]{32}"),
    ("slack-token", "xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", r"\d[A-Za-z0-9-]{10,}"),
    ("slack-webhook", "hooks.slack.com", rf"{SLASH}[a-z]+(?:{SLASH}\w+){{3,4}}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", _ALNUM + "{16,}"),
    ("stripe-key", "whsec_", BASE64 + "{24,}"),
    ("supabase-key", "sbp_ sb_secret_", _URLSAFE + "{30,}"),
    ("tailscale-key", "tskey-", _URLSAFE + "{24,}"),
    ("vault-token", "hvs. hvb.", _URLSAFE + "{24,}"),
    ("xai-key", "xai-", _ALNUM + "{40,}"),
    # A PEM key (PKCS #8, RSA, EC, OpenSSH) in base64 once more, as Kubernetes keeps it.
    ("private-key", "LS0tLS1CRUdJTiBQUklWQVRF LS0tLS1CRUdJTiBSU0EgUFJJ", BASE64 + "{40,}"),
    ("private-key", "LS0tLS1CRUdJTiBFQyBQUklW LS0tLS1CRUdJTiBPUEVOU1NI", BASE64 + "{40,}"),
]

_BY_PREFIX = {
    prefix.encode(): (kind, Pattern(body))
    for kind, prefixes, body in _PROVIDERS
    for prefix in prefixes.split()
}

# The longer prefix goes first: `sk-ant-` before `sk-`.
TRIGGER = Pattern(b"|".join(sorted(_BY_PREFIX, reverse=True)).decode().replace(".", r"\."))

_ESCAPE_BEFORE = Pattern(rf"(?:\\[nrtbf]|\\u[0-9a-fA-F]{{4}}|%[0-9A-Fa-f]{{2}}|{COLOUR})$")
_MARKER_BEFORE = Pattern(MARKER.source + "$")
_BLOB = Pattern(r"(?:[\w+-]|\\*/){40,}")

# No shape needs more than this to be recognised, which bounds the cost of a near miss.
_REACH = 256
_REACH_OF_JWT = 1 << 14


def find(data: bytes, start: int, end: int) -> list[Span]:
    """The token, if there is one, whose prefix is `data[start:end]`."""
    kind, body = _BY_PREFIX[data[start:end]]
    if not _starts_word(data, start):
        return []
    limit = end + (_REACH_OF_JWT if kind == "jwt" else _REACH)
    found = body.match(data, end, limit)
    if not found or not _is_filled_in(found.group()[:_REACH]):
        return []
    if found.end() > limit - _REACH // 2:
        return [(start, body.skip(data, end), kind)]
    return [(start, found.end(), kind)] if _ends_word(data, found.end()) else []


def _starts_word(data: bytes, position: int) -> bool:
    """A marker counts as letters, so that cleaning never exposes a word that was not there before."""
    context = before(data, position, 48)
    last = context[-1:]
    if last.isalnum():
        return bool(_ESCAPE_BEFORE.search(context))
    if last == b"\\":
        return data[position] not in b"nrt"
    if last == b"]":
        return not _MARKER_BEFORE.search(context)
    # Every short prefix turns up by chance in images and encrypted reasoning.
    return not (last in b"+/-_" and _BLOB.covers(context) and looks_encoded(context))


def _ends_word(data: bytes, position: int) -> bool:
    return not data[position : position + 1].isalnum() and not data.startswith(OPENING, position)


def _is_filled_in(body: bytes) -> bool:
    """Documentation follows a prefix with `xxxx` or with words: `sk-your-api-key-goes-here`."""
    if b"xxxxxxxx" in body.lower():
        return False
    return looks_generated(body) or any(len(part) >= 16 for part in syllables(body)) or body.isalnum()
