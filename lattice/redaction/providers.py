"""The shapes of the tokens that providers issue."""

from lattice.redaction.patterns import BASE64, SLASH, Pattern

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

BY_PREFIX = {
    prefix.encode(): (kind, Pattern(body))
    for kind, prefixes, body in _PROVIDERS
    for prefix in prefixes.split()
}
