"""Secrets among a command's arguments, as a shell echoes them or as Python prints a list of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from logwatch.support.lazy import lazy
from logwatch.support.redaction.values import NEXT_ARGUMENT, QUOTE, Span, could_be_secret, value_at

_COMMAND_END = lazy(r"""(?<!\\)\n| &&| \|| ;|; |["']\]""")


class _Command(NamedTuple):
    keyword: str
    name: re.Pattern[str]
    lead: re.Pattern[str]
    """What comes just before the secret, between the command's name and its end."""
    only_first: bool
    """The command runs another, whose flags mean other things."""


def _command(keyword: str, name: str, lead: str, only_first: bool = False) -> _Command:
    """In the patterns, a space stands for the break between two arguments."""
    between = rf"{NEXT_ARGUMENT}(?:b?{QUOTE})?"
    # A quote that opens the secret is left for `value_at`, which then reads up to its pair.
    lead = lead.replace(" ", between).replace("{value}", NEXT_ARGUMENT)
    return _Command(keyword, lazy(rf"\b(?:{name.replace(' ', between)})\b"), lazy(lead), only_first)


_USER = r"""[^\s:"']{0,128}+:(?!//)"""
_DASH_P = r" -p(?:{value}|=|(?=\w))"
_COMMANDS = (
    _command("curl", "curl", rf""" (?:-[a-zA-Z]{{0,4}}[uU](?: )?|--(?:proxy-)?user(?: |=["']?)){_USER}"""),
    _command("curl", "curl", r""" (?:-u|--user) (?=[^\s:"']{8,256}+:(?![^\s"']))"""),  # a key in the user's place
    _command("curl", "curl", r" -b [\w.-]{1,64}="),
    _command("login", "(?:docker|podman|nerdctl|buildah|skopeo|oras|crane|registry|az|acr|oc|cf) login", _DASH_P),
    _command("login", "(?:wandb|huggingface-cli|auth|vault|swanlab|comet) login", r" (?=[\w-]{20})(?!-)"),
    _command("configure", "configure set", r" [\w.-]{0,64}(?:secret_access_key|session_token|access_key_id){value}"),
    _command("sshpass", "sshpass", _DASH_P, only_first=True),
    _command("twine", "twine upload", _DASH_P),
    _command("mongo", "mongo(?:sh|dump|restore)?", _DASH_P),
    _command("mysql", "mysql(?:dump|admin)?", r" -p(?=[^\s\"'])"),
    _command("lftp", "lftp", r""" -u [^\s,"']{1,128}+,"""),
    _command("smbclient", "smbclient", r""" -U [^\s%"']{1,128}+%"""),
    _command("openssl", "openssl (?:enc|aes-[\\w-]{1,12})", r" -[kK]{value}"),
    _command("ssh-keygen", "ssh-keygen", r" -[NP]{value}"),
    _command("zip", "(?:un)?zip", r" -P{value}"),
    _command("htpasswd", "htpasswd", r""" -[a-zA-Z]{0,3}b[a-zA-Z]{0,3} [^\s"']{1,256}+ [^\s"']{1,128}+{value}"""),
    _command("redis-cli", "redis-cli", r" -a{value}"),
    _command("alias", "mc alias set", r""" https?://[^\s"']{1,256}+ [^\s"']{1,128}+{value}"""),
)
_PIPED_PASSWORD = lazy(
    r"""\becho (?:-n )?["']?([^\s"'|]{1,512}+)["']? ?\|[^|\n]{1,256}?--(?:password-stdin|with-token)"""
)


def find(text: str, lowered: str) -> Iterator[Span]:
    for command in _COMMANDS:
        if command.keyword in lowered:
            yield from (span for span in _arguments(command, text) if could_be_secret(text[span[0] : span[1]]))
    if "--password-stdin" in text or "--with-token" in text:
        yield from (piped.span(1) for piped in _PIPED_PASSWORD.finditer(text) if could_be_secret(piped[1]))


def _arguments(command: _Command, text: str) -> Iterator[Span]:
    position = end = 0
    while name := command.name.search(text, position):
        position = name.end()
        if position > end:
            ending = _COMMAND_END.search(text, position)
            end = ending.end() if ending else len(text)
        while lead := command.lead.search(text, position, end):
            span, _ = value_at(text, lead.end())
            yield span
            position = max(span[1], lead.end())
            if command.only_first:
                break
        else:
            position = max(position, end)
