"""Secrets that their position gives away: in a URL, an HTTP header or a netrc file."""

from collections.abc import Iterator

from logwatch.support.lazy import lazy
from logwatch.support.redaction.values import QUOTE, Span, could_be_secret

_HEADER_GAP = rf"{QUOTE}?\]?(?: {{0,4}}[:=] {{0,4}}|, ?(?=b?{QUOTE})|%3a(?:%20)?)b?{QUOTE}?"
_SCHEME = r"(?:bearer|basic|token|key|api-?key|negotiate|ntlm|oauth|ssws|bot|splunk)(?: {1,4}|%20|\+)"

# By a keyword that the text must hold. Each is matched in lower case, and its group is the secret.
_PATTERNS = [
    (keyword, lazy(pattern))
    for keyword, pattern in (
        # A password may hold `/` and `@`. Digits before a slash are a port, and `@sha256:` starts an image's digest.
        ("://", r"""://[^\s/:"']{0,128}+:(?!\d{1,5}[/?,;])([^\s@"']{1,512}+(?:@[^\s/@"']{0,64}+){0,4})@(?!sha256:)"""),
        ("://", r"://([\w-]{20,512}+)(?::(?:x-oauth-basic)?)?@"),
        ("%3a%2f%2f", r"%3a%2f%2f[\w.-]{0,128}+%3a(?!\d{1,5}%2f)([^\s&]{1,128}?)%40"),
        ("hooks.slack", r"hooks\.slack(?:-gov)?\.com/\w{1,16}/([\w/+-]+)"),
        ("/webhook", r"(?:discord(?:app)?\.com/api/webhooks|\.office\.com/webhookb2)/([\w/@-]+)"),
        (
            "=",
            r"(?:[?&]|&amp;|\\u0026)(?:sig|(?:x-amz-|x-goog-)?(?:signature|credential)|key|token|auth|jwt|pass)="
            r"""([^\s&"'\\<>),]+)""",
        ),
        ("authorization", rf"authorization{_HEADER_GAP}{_SCHEME}((?:[\w.~+/=:-]|%[23][bdf])+)"),
        ("authorization", rf"authorization{_HEADER_GAP}(?!{_SCHEME}|aws4-)(?=[a-z_-]{{0,40}}\d)([\w.~+/=-]{{8,}})"),
        ("signature=", r"signature=([0-9a-f]{64})"),
        ("bearer", r"bearer(?: {1,4}|%20)([\w.~+/=-]{16,})"),
        ("auth", r"""auth(?:=|: )?\(["'][^"'\n]{0,128}["'], ?["']([^"'\n]{1,256})["']\)"""),
        ("login(", r"""\.login\(["'][^"'\n]{1,128}["'], ?["']([^"'\n]{1,256})["']\)"""),
        ("identified by", r"""identified by ["']([^"'\n]{1,256})["']"""),
        ("login(", r"""\.login\((?:key=|token=)?["']([\w-]{20,})"""),
        ("password", r"""\b(?:login|machine)[ \t]{1,8}\S{1,256}+\s{1,16}password[ \t]{1,8}(?!for )([^\s"'\\]+)"""),
        ("password", r"(?m)^[ \t]{0,16}password[ \t]{1,8}(?!required|incorrect|expired|[:=])(\S++)$"),
    )
]

_COOKIES = lazy(
    rf"""(?:cookie{_HEADER_GAP}|<cookie |--cookie{QUOTE}?(?:, ?|[ =]){QUOTE}?)"""
    r"""((?:[\w.-]{1,128}+=(?:"[^\s"]{0,4096}+"|[^\s;"'\\)]*+)(?:; ?(?:(?:secure|httponly); ?){0,2})?)+)"""
)
_COOKIE = lazy(r"""([\w.-]{1,128}+)="?([^\s;"]*+)""")
_COOKIE_ATTRIBUTES = frozenset({"path", "domain", "expires", "max-age", "samesite", "version"})
_COOKIE_TABLE = lazy(r"""cookies?["']? ?[:=] ?\{([^{}\n]{1,4096}+)""")
_TABLE_VALUE = lazy(r"""["']: ?["']([^"']++)""")


def find(text: str, lowered: str) -> Iterator[Span]:
    for keyword, pattern in _PATTERNS:
        if keyword in lowered:
            spans = (found.span(1) for found in pattern.finditer(lowered))
            yield from ((start, end) for start, end in spans if could_be_secret(text[start:end]))
    if "cookie" in lowered:
        for header in _COOKIES.finditer(lowered):
            cookies = _COOKIE.finditer(lowered, *header.span(1))
            yield from (cookie.span(2) for cookie in cookies if cookie[1] not in _COOKIE_ATTRIBUTES)
        for table in _COOKIE_TABLE.finditer(lowered):
            yield from (value.span(1) for value in _TABLE_VALUE.finditer(lowered, *table.span(1)))
