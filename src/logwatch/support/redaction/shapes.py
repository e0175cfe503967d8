"""Secrets that their own form gives away: vendors' prefixes, web tokens and private keys."""

from collections.abc import Iterator

from logwatch.support.lazy import lazy
from logwatch.support.redaction.values import Span

_WORD_START = r"""(?:
    (?<![A-Za-z0-9])
  | (?<=%[0-9A-Fa-f]{2}) | (?<=%25[0-9A-Fa-f]{2})
  | (?<=\\[nrt]) | (?<=\\x[0-9A-Fa-f]{2}) | (?<=\\u[0-9A-Fa-f]{4})
  | (?<=\[\dm) | (?<=[\[;]\d\dm)
)"""
"""An escape such as `%20`, a literal `\\n` or a colour code ends in a letter or digit, yet ends the word before it."""

_TOKEN = lazy(
    rf"""(?xa){_WORD_START}(?:
      # Models, data and experiment tracking
        hf_(?:[a-z]{{3,5}}_)?[A-Za-z0-9]{{30,}} | api_org_[A-Za-z0-9]{{30,}} | wandb_v1_\w{{20,}} | local-[0-9a-f]{{40}}
      | sk-(?:(?:proj|ant|svcacct|admin|or|lf)-|(?=[\w-]{{0,24}}?[A-Za-z0-9]{{16}}))[\w-]{{20,}}
      | (?:nvapi|pplx|xai|tvly|csk|ico)-(?=[\w-]{{0,24}}?[A-Za-z0-9]{{12}})[\w-]{{28,}}
      | (?:gsk|r8|fw|rpa|pnu|KGAT|lsv2_pt|lsv2_sk)_[A-Za-z0-9]{{24,}}(?:_[0-9a-f]{{10}})?
      | (?:tgp_v1|pcsk)_[\w-]{{32,}}
      | dapi[0-9a-f]{{32}}(?:-\d)? | ABSK[A-Za-z0-9+/]{{60,}}=* | bedrock-api-key-[A-Za-z0-9+/]{{20,}}=*
      # Clouds
      | (?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{{16}}(?![A-Z0-9]) | LTAI[A-Za-z0-9]{{12,}}
      | AIza[\w-]{{35,}} | ya29\.[\w.-]{{20,}} | GOCSPX-[\w-]{{20,}} | 1//0[\w-]{{40,}} | AQVN[\w-]{{35,}}
      | [\w~.]{{3}}\dQ~[\w~.-]{{31,}} | do[opr]_v1_[0-9a-f]{{64}} | HRKU-[\w-]{{36,}} | sha256~[\w-]{{43}}
      | fo1_[\w-]{{43}} | fm[12][ar]?_[A-Za-z0-9+/]{{100,}}=* | v1\.0-[0-9a-f]{{24}}-[0-9a-f]{{100,}}
      | tk-us-[\w-]{{48}} | pscale_(?:tkn|oauth|pw)_[\w=.-]{{32,}} | 4b1d(?=[0-9a-z]{{0,37}}[A-Z])[A-Za-z0-9]{{38}}
      | tskey-[a-z]{{3,8}}-[\w-]{{20,}} | dnkey-[\w=-]{{60,}}
      # Code, packages and builds
      | gh[pousr]_[A-Za-z0-9]{{20,}} | github_pat_\w{{20,}} | GR1348941[\w-]{{20,}}
      | gl(?:pat|cbt|dt|ffct|ft|imt|agent|oas|ptt|rt|soat)-[\w-]{{20,}}(?:\.[0-9a-z]{{2}}\.?[0-9a-z]{{7,9}}\b)?
      | dckr_(?:pat|oat)_[\w-]{{20,}} | pypi-Ag[\w-]{{20,}} | (?:npm|rubygems|CLOJARS|rdme|sq[upa])_[A-Za-z0-9]{{36,}}
      | (?:AKCp|cmVmd)[A-Za-z0-9]{{59,}} | AT[AC]TT3[\w=-]{{100,}} | sgp_(?:\w{{5,16}}_)?[0-9A-Fa-f]{{40}}
      | pul-[0-9a-f]{{40}} | PMAK-[0-9A-Fa-f-]{{59}} | API-[A-Z0-9]{{26,}} | [ps]at\.[\w-]{{22}}\.\w{{24}}\.\w{{20}}
      | [A-Za-z0-9]{{14}}\.atlasv1\.[\w=-]{{60,}}
      # Secret stores
      | hv[sbr]\.[\w-]{{20,}} | s\.(?=[A-Za-z]{{0,23}}\d)[A-Za-z0-9]{{24}}(?![\w(]) | dp\.(?:pt|st|sa|ct)\.[\w.]{{40,}}
      | AGE-SECRET-KEY-1[A-Z0-9]{{50,}} | ops_eyJ[A-Za-z0-9+/]{{60,}}=* | A3-[A-Z0-9]{{6}}-[A-Z0-9-]{{29,30}}
      | (?:sc|ext|scauth|authress)_\w{{5,30}}\.\w{{4,6}}\.acc[_-][\w-]{{10,32}}\.[\w+/=-]{{30,}}
      # Monitoring
      | glc_[A-Za-z0-9+/]{{32,}}=* | glsa_\w{{41}} | sntry[su]_[\w+/=]{{40,}} | dt0c01\.\w{{24}}\.\w{{64}}
      | NR(?:AK|JS|II)-[A-Za-z0-9-]{{19,}}
      # Messages and documents
      | xox[a-z](?:\.xox[a-z])?-[\w-]{{10,}} | xapp-[\w-]{{10,}} | SG\.[\w=.-]{{66}} | xkeysib-[\w-]{{64,}}
      | SK[0-9A-Fa-f]{{32}} | (?:bot)?\d{{5,16}}:A[\w-]{{34}}(?![\w-])
      | EAA[AMC][\w-]{{40,}} | \d{{15,16}}\|[\w-]{{27,}}
      | (?:ntn|lin_api)_[A-Za-z0-9]{{40,}} | pat[A-Za-z0-9]{{14}}\.[0-9a-f]{{64}} | tfp_[\w.=-]{{59}}
      | p8e-[A-Za-z0-9]{{32}} | fio-u-[\w=-]{{64}} | s-s4t2(?:ud|af)-\w{{64}} | sm_[aps]at_[A-Za-z0-9]{{16}}
      | [A-Za-z0-9]{{6}}_[A-Za-z0-9]{{29}}_mmk
      # Payments and shops
      | [sr]k_(?:live|test|prod)_[A-Za-z0-9]{{10,}} | whsec_[A-Za-z0-9+/]{{24,}}=* | shp(?:at|ca|pa|ss)_\w{{32}}
      | sq0(?:atp|csp)-[\w-]{{22,}} | (?:duffel|shippo)_(?:live|test)_[\w=-]{{40,}} | EZ[AT]K[A-Za-z0-9]{{54}}
      | FLWSECK(?:_TEST)?-[\w-]{{12,}}
      # JSON in base64, such as a web token, and that in base64 again. DeepSpeed prints its hosts this way.
      | (?<!world_info=)eyJ[\w-]{{16,}}=*(?:\.[\w-]+=*){{0,4}} | ZXlK[\w+/-]{{40,}}=*
      # Any other vendor's: a short prefix, then 32 or more digits and letters of both cases
      | (?<![_/.\\-])[a-z]{{2,8}}[_-](?=[A-Za-z]{{0,31}}\d)(?=[a-z\d]{{0,31}}[A-Z])(?=[A-Z\d]{{0,31}}[a-z])
        [A-Za-z0-9]{{32,}}
    )"""
)
_LONG_WORD = lazy(r"(?a)[\w+/=~.|:-]{15,}")

_PRIVATE_KEY = lazy(r"(?is)-----BEGIN[ A-Z0-9_-]{0,40}PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END |\Z)")
_KEY_TEXT = lazy(r"(?<!\\)[A-Za-z0-9+/=]{16,}|(?<=\\[nr])[A-Za-z0-9+/=]+|(?m:(?<!\S)[A-Za-z0-9+/]+={1,2}$)")
# The start of a key may be out of view, but its lines are of one length and its end is marked.
_KEY_LINE = lazy(r"(?m)(?<!\S)(?:[A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})$|(?<!\S)[A-Za-z0-9+/=]+$(?=\n.{0,80}-----END )")


def find(text: str, lowered: str) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(text):
        yield from (token.span() for token in _TOKEN.finditer(text, *word.span()))
    if "private key" in lowered:
        for key in _PRIVATE_KEY.finditer(text):
            yield from (piece.span() for piece in _KEY_TEXT.finditer(text, *key.span(1)))
        yield from (line.span() for line in _KEY_LINE.finditer(text))
