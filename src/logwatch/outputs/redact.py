"""Takes tokens, keys and passwords out of the log text that an incident quotes."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from logwatch.model.incident import Incident

MASK = "[redacted]"

# Each pattern starts at a literal, and either bounds what it reads before it can fail or cannot fail after a long
# read. That keeps the time linear in the text.
_BY_SHAPE = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:hf_|api_org_)[A-Za-z0-9]{30,}                        # Hugging Face
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{20,}
      | sk-[\w-]{20,} | [sr]k_(?:live|test)_\w{16,}             # OpenAI, Anthropic, Stripe
      | xox[a-z]-[\w-]{10,} | xapp-[\w-]{10,}                   # Slack
      | (?:AKIA|ASIA)[A-Z0-9]{16}                               # AWS
      | AIza[\w-]{35} | ya29\.[\w.-]{20,}                       # Google
      | nvapi-[\w-]{20,} | wandb_v1_\w{20,} | dapi[0-9a-f]{32} | dckr_pat_[\w-]{20,} | pypi-AgE[\w-]{20,}
      | npm_[A-Za-z0-9]{36} | hvs\.[\w-]{20,}
      | eyJ[\w-]{16,}(?:\.[\w-]*){0,4}                          # JSON web tokens and other base64 JSON
    )""",
    re.VERBOSE | re.ASCII,
)
_BY_POSITION = tuple(
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(://[^\s/:@]{0,128}:)[^\s/]{1,512}(?=@)",
        r"(://)[\w-]{20,512}(?=@)",
        r"(hooks\.slack(?:-gov)?\.com/\w{1,16}/|discord(?:app)?\.com/api/webhooks/|\.office\.com/webhookb2/)[\w/@-]+",
        r"([?&](?:sig|signature|x-amz-signature|x-goog-signature|x-amz-credential|key|token)=)[^\s&\"']+",
        r"""(authorization\\?["']?\s{0,4}[:=]\s{0,4}b?\\?["']?(?:bearer|basic|token|key)\s{1,4})[\w.~+/=-]+""",
        r"(\bbearer\s{1,4})[\w.~+/=-]{16,}",
        r"((?:wandb|huggingface-cli|hf auth) login\s{1,4}(?:--\w{1,16}\s{1,4}){0,2}|\.login\(key=[\"'])\w{20,}",
    )
)
_KEY_START = re.compile(r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----")
_KEY_BODY = re.compile(r"[A-Za-z0-9+/=]{16,}")


def _assignment(names: str, value: str) -> re.Pattern[str]:
    """NAME=value, "name": "value", --name value, and Megatron's `name ....... value`."""
    gap = r"""\\?["']?[ ]{0,4}[:=][ ]{0,4}|[ ]\.{3,80}[ ]"""
    lead = rf"(?:{names})(?:{gap})|(?<![\w-])--[\w-]{{0,40}}?(?:{names})[ ](?!-)"
    return re.compile(rf"""((?:{lead})(?:\\?["'])?)({value})""", re.IGNORECASE | re.ASCII)


_NAMED_SECRET = _assignment(
    r"password|passwd|passphrase|secret|credentials?|(?:api|access|secret|private|account|license|wandb|auth)[_-]?key",
    r"""(?<=")[^"\\]{1,256}(?=\\?")|(?<=')[^']{1,256}(?=')|[^\s"',]+""",
)
_NAMED_TOKEN = _assignment("token", r"\w[\w.+/=~-]{7,}")
_NO_SECRET = re.compile(r"(?:none|null|true|false)\W*", re.IGNORECASE)


def _mask_secret(match: re.Match[str]) -> str:
    return match[0] if _NO_SECRET.fullmatch(match[2]) else match[1] + MASK


def _mask_token(match: re.Match[str]) -> str:
    """Training logs are full of `ms/token: 2.51e-03`, and tracebacks of `token=args.hub_token`."""
    value = match[2]
    letters, digits = sum(map(str.isalpha, value)), sum(map(str.isdigit, value))
    mixed_case = len(value) >= 20 and value.isalnum() and not (value.islower() or value.isupper())
    return match[1] + MASK if (letters > 1 and digits) or mixed_case else match[0]


@lru_cache(maxsize=512)  # Each revision of an incident, and each run of a crash loop, quotes the same lines.
def redact_text(text: str) -> str:
    if start := _KEY_START.search(text):
        text = text[: start.end()] + _KEY_BODY.sub(MASK, text[start.end() :])
    text = _BY_SHAPE.sub(MASK, text)
    for pattern in _BY_POSITION:
        text = pattern.sub(rf"\g<1>{MASK}", text)
    return _NAMED_TOKEN.sub(_mask_token, _NAMED_SECRET.sub(_mask_secret, text))


def _redact_lines(lines: Iterable[str]) -> tuple[str, ...]:
    out, in_key = [], False
    for line in lines:
        out.append(redact_text(_KEY_BODY.sub(MASK, line) if in_key else line))
        in_key = (in_key or _KEY_START.search(line) is not None) and "-----END " not in line
    return tuple(out)


def _redact_value(value: Any) -> Any:
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, dict):
        return {key: _redact_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_redact_value(item) for item in value)
    return value


def redact(incident: Incident) -> Incident:
    return replace(
        incident,
        title=redact_text(incident.title),
        advice=redact_text(incident.advice),
        line=redact_text(incident.line),
        location=_redact_value(incident.location),
        labels=_redact_value(incident.labels),
        fields=_redact_value(incident.fields),
        context=_redact_lines(incident.context),
    )
