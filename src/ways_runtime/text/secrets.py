"""Masking the common kinds of key, token and password.

The published sets of patterns come inside scanners, which take longer to import than a call lasts.
"""

import re

MASK = "[secret]"

_BY_SHAPE = re.compile(
    r"""
      -----BEGIN\ [A-Z ]{0,30}PRIVATE\ KEY (?s:.*?) (?: -----END\ [A-Z ]{0,40}----- | \Z )
    | (?<![A-Za-z0-9_-])
      (?: (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}
        | (?:gh[pousr]|github_pat|npm|hf|gsk|r8|dop_v1|shp(?:at|ca|pa|ss)|whsec|lin_api|sbp)_\w{20,}
        | [sr]k_(?:live|test)_\w{10,}
        | (?:sk|xai|pplx|glpat|pypi|GOCSPX)-(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,}
        | (?:xox[a-z]|xapp)-[\w-]{10,}
        | AIza[\w-]{30,}
        | (?:ya29|SG|hvs)\.[\w.-]{20,}
        | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
        | hooks\.slack\.com/services/[\w/]+
        | discord(?:app)?\.com/api/webhooks/[\w/-]+
      )
    """,
    re.VERBOSE | re.ASCII,
)
_NAME = r"""
    (?: pass(?:word|wd|phrase) | (?<![a-z])pwd | _pass | secret(?:[_-]?key(?:[_-]base)?)? | token
      | (?:api|access|account|private|auth|signing|encryption|master)[_\ -]?key
      | (?-i:[A-Z]_KEY) | credentials? )
"""
# The first group is what shows that a secret follows, and is kept.
_BY_CONTEXT = re.compile(
    rf"""
    (   ://[^\s/:@]{{0,100}}+: (?=[^\s/]{{1,200}}@)
      | \b(?:bearer|authorization:\ *(?:basic|token))\ + (?=[\w.~+/=-]{{12}})
      | {_NAME} [\\"'\]*]{{0,3}} (?:\ is|:\ ?str(?:ing)?)? [ \t]{{0,40}}+ (?:=>|:=|[=:])
        [* \t\\]{{0,40}}+ (?![=:$<{{])
      | --[\w-]{{0,20}}{_NAME}\ (?![-$])
      | {_NAME}\ (?:is\ |was\ |to\ )? (?=["'`]?(?=[^\s]{{0,60}}[\d!@#%^&*])[^\s]{{6}})
      | \bcurl\ [^\n]{{0,200}}?(?:-u|--user)\ ["']?[^\s:]{{1,100}}+:
      | \b(?:mysql\w{{0,8}}\ [^\n]{{0,100}}?(?<=\ )-p|sshpass\ -p\ ?)
    )
    (?: "[^"\n]{{1,200}}" | '[^'\n]{{1,200}}' | (?<=:)[^\s/]{{1,200}}(?=@[\w\[]) | \S{{4,}} )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def masked(text: str) -> str:
    return _BY_CONTEXT.sub(rf"\1{MASK}", _BY_SHAPE.sub(MASK, text))
