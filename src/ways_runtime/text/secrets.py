"""Masking secrets, which are known by their shape, by a name beside them, or by looking random.

Every search is bounded or possessive, so the time taken is linear in the text.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

MASK = "[secret]"
Span = tuple[int, int]


def mask_secrets(text: str) -> str:
    """The text with `MASK` in place of each secret."""
    spans = [*_by_shape(text), *_by_name(text), *_by_syntax(text)]
    spans += [*_near_a_login(text), *_by_randomness(text)]
    kept: list[str] = []
    end = 0
    for start, stop in sorted(spans):
        if start > end or not kept:
            kept += [text[end:start], MASK]
        end = max(end, stop)
    return "".join([*kept, text[end:]])


# By shape: the tokens that services issue, private keys and password hashes.

_SHAPE = re.compile(
    r"""
      -----BEGIN\ [A-Z ]{0,30}PRIVATE\ KEY (?s:.*?) (?: -----END\ [A-Z ]{0,40}----- | \Z )
    | \$(?:2[aby]|argon2i?d?|apr1|scrypt|[156y])\$[\w$./+=,]{20,}+
    | (?<![A-Za-z0-9_-])
      (?: (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}
        | (?:gh[pousr]|github_pat|npm|hf|gsk|r8|dop_v1|shp(?:at|ca|pa|ss)|whsec|lin_api|sbp)
          _(?=\w{0,80}[A-Z0-9])\w{20,}+
        | [sr]k_(?:live|test)_\w{10,}+
        | (?:sk|xai|pplx|glpat|pypi|GOCSPX)-(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,}+
        | (?:xox[a-z]|xapp)-[\w-]{10,}+
        | AIza[\w-]{30,}+
        | (?:ya29|SG|hvs)\.[\w.-]{20,}+
        | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
        | (?:bot)?\d{8,10}:[\w-]{33,}+
        | AGE-SECRET-KEY-\w++ | pbkdf2_sha\d{1,3}\$[\w$./+=]{20,}+
        | hooks\.slack\.com/services/[\w/]++
        | discord(?:app)?\.com/api/webhooks/[\w/-]++
      )
    """,
    re.VERBOSE | re.ASCII,
)


def _by_shape(text: str) -> Iterator[Span]:
    return (found.span() for found in _SHAPE.finditer(text))


# By name: a value that follows a name such as `DB_PASSWORD`, in any language or file format.

_NAME = re.compile(r"(?<![\w-])[\w-]*+", re.ASCII)
_HINT = re.compile(r"pass|pw|secret|token|key|cred|auth|sig|sess|salt|psk|pat", re.I)
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_NAME = 80
# The value of a name with one of these in it is a secret, whatever it looks like.
_SURE_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase|code)s?|secrets?|token|credentials?|requirepass|masterauth"
    r"|\b(?:pass|pwd?|psk|pat)|(?:db|ssh|smtp|store|key)pass"
    r"|(?:api|access|account|private|auth|signing|encryption|master|license|app) ?keys?)\b"
)
# These name other things just as often, so their value must also look generated.
_LIKELY_NAME = re.compile(r"\b(?:key|auth|sig|signature|sess(?:ion)? ?(?:id)?|phpsessid|salt)$")
# A name that goes on like this is about a secret, and does not hold one.
_ABOUT_A_SECRET = re.compile(
    r"\b(?:file|path|dir|url|uri|endpoint|name|ref|id|arn|type|kind|field|label|header|env|count"
    r"|len|length|size|limit|usage|budget|ttl|timeout|expiry|expires|in|at|days|seconds|rate|policy"
    r"|reset|provider|store|manager|helper|prefix|regex|pattern|input|error|required|enabled)s?$"
)
_AFTER_A_NAME = re.compile(
    r"""
      (?P<paired> ["']?(?:,|\s{0,8}+\{|(?=\s))\s{0,40}+["']?(?:(?:Parameter)?[Vv]alue|default)["']?
        \ {0,40}+[:=]\ ? )
    | (?P<tagged> ["']?>[ \t]{0,8}+ (?:<!\[CDATA\[|(?=[^<\n]{1,200}+</)) )
    | (?P<call> \((?=["']) )
    | (?P<argument> ["'],\ ?(?=["']) )
    | (?P<assigned> [\\"'`\]*]{0,3}+ (?:\ is|:\ ?&?[Ss]tr(?:ing)?(?=\ ?=))? [ \t]{0,40}+
        (?:=>|:=|\?=|[=:](?![=:])) (?:\*\*)? [ \t]{0,40}+ (?:[|>]-?\n[ \t]{1,40}+)? )
    | (?P<spoken> (?:\ (?:for|of|on)(?:\ [\w.@-]{1,40}+){1,4}?(?=\ is\ |\ was\ |:\ ))?
        (?:\ (?:is\ now|is|was|to)|:)? [ \t]{1,40}+ )
    """,
    re.VERBOSE,
)
_VALUE = re.compile(
    r"""[bfr]?\\?(?P<quote>["'`])(?P<quoted>(?:(?!\\?(?P=quote))[^\n]){0,400}+)\\?(?P=quote)"""
    r"""|["'`]?(?P<bare>\S{1,400}+)"""
)
_TAG_CONTENT = re.compile(r"(?P<quoted>(?:(?!\]\]>)[^<\n]){1,400}+)")
_MORE_WORDS = re.compile(r"(?: [^\s=/#&|;-][^\s=/]{0,40}+){1,12}+[ \t\r]{0,8}+$", re.MULTILINE)
_LINE_END = re.compile(r"[ \t\r]{0,40}+(?:$|[#}])", re.MULTILINE)
_STAND_IN = re.compile(
    r"""\$[A-Z_]+\d*(?:_[A-Z\d]+)*\W*$ | \$\d$ | \$[{(] | \$env: | [<{\[(] | %[\w(]+[%)]?s?$
      | \#\{ | \#[0-9a-f]{6}$ | \.{3} | … | \*{3} | [xX]{3,}$
      | (?i:your|my)[-_ ].*(?i:here|key|token|password)$
      | (?:[~.]{0,2}/[a-z.][\w.-]*)+/?$ | https?:// | !(?:Ref|Sub|vault)$""",
    re.VERBOSE,
)
_CODE = re.compile(r"[&*@:$]?[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]+\d?)*(?:!?[(\[<].*|[?!])?")
_KEYWORDS = re.compile(
    r"true|false|null|nil|none|undefined|yes|no|on|off|str|string|text|bytes|int|bool(?:ean)?|any"
    r"|number|await|new|required|optional|include|omit|same-origin|inherit|read|write|value",
    re.IGNORECASE,
)


def _by_name(text: str) -> Iterator[Span]:
    if not _HINT.search(text):
        return
    for name in _NAME.finditer(text):
        if len(name[0]) > _LONGEST_NAME or not _HINT.search(name[0]):
            continue
        words = _words_of(name[0])
        if words == "key" and text.endswith(
            ("API ", "api ", "access ", "secret "), 0, name.start()
        ):
            words = "api key"
        is_sure = _names_a_secret(words)
        link = (is_sure or _LIKELY_NAME.search(words)) and _AFTER_A_NAME.match(text, name.end())
        if link:
            yield from _value_after(name, link, is_sure)


def _value_after(name: re.Match[str], link: re.Match[str], is_sure: bool) -> Iterator[Span]:
    """The span of the value that `link` joins to `name`, if that value is a secret."""
    text, form = name.string, link.lastgroup
    found = (_TAG_CONTENT if form == "tagged" else _VALUE).match(text, link.end())
    if not found:
        return
    is_quoted = found["quoted"] is not None
    start, end = found.span("quoted" if is_quoted else "bare")
    value = text[start:end]
    if not is_quoted:
        value = re.split(r"[&;](?=\w+=)", value)[0].rstrip(",;.)}\"'`") or value
        end = start + len(value)
    is_variable = name[0].isupper() and (link[0] == "=" or "_" in name[0])
    # In a settings file the value runs to the end of the line, and in a sentence it does not.
    is_setting = is_variable or text.endswith("  ", 0, name.start())
    more = _MORE_WORDS.match(text, found.end()) if is_setting else None
    is_too_short = len(value) < 3 and not (more and value.isalpha() and link[0] == "=")
    if is_too_short or _STAND_IN.match(value) or _KEYWORDS.fullmatch(value):
        return
    is_option = name[0].startswith("-") and link[0].strip("\"', =") == "" and value[0] != "-"
    if not is_sure:
        is_secret = _looks_generated(value, shortest=12)
    elif form == "spoken" and not is_option and not is_variable:
        is_told = link[0].endswith((" is ", " now ", " was "))
        is_secret = _looks_chosen(value) or (is_told and (is_quoted or value.isdigit()))
    elif form == "argument":
        is_secret = name[0].isupper() or is_option or _looks_chosen(value)
    elif form == "call":
        is_secret = name[0].lower().startswith(("set", "with")) and not _speaks_of_a_secret(value)
    elif is_quoted:
        is_secret = not _speaks_of_a_secret(value)
    elif _is_code(value):
        is_secret = False
    elif form == "spoken":
        is_secret = is_option or _looks_chosen(value)
    elif value.isdigit():
        is_secret = len(value) > 5 or (is_variable and "PASS" in name[0])
    else:
        ends_there = link[0] == "=" or _LINE_END.match(text, found.end())
        is_secret = bool(more or ends_there or _looks_chosen(value))
        end = more.end() if more else end
    if is_secret:
        yield start, end


def _words_of(name: str) -> str:
    return " ".join(_NAME_PART.findall(name)).lower()


def _names_a_secret(words: str) -> bool:
    return bool(_SURE_NAME.search(words)) and not _ABOUT_A_SECRET.search(words)


def _speaks_of_a_secret(value: str) -> bool:
    """As a message, a label or the name of a variable does."""
    is_wording = re.fullmatch(r"[A-Za-z_ .,:?-]+", value) and (
        value.istitle() or not value.isalpha()
    )
    return bool(is_wording and _SURE_NAME.search(_words_of(value)))


def _is_code(value: str) -> bool:
    """Whether this fetches a value from elsewhere: a call, an attribute or a variable."""
    if not _CODE.fullmatch(value) or _looks_random(value):
        return False
    if re.search(r"[(\[<.]|->|::", value):
        return True
    has_digit = any(map(str.isdigit, value))
    return not has_digit and ("_" in value or _speaks_of_a_secret(f"{value} "))


def _looks_chosen(value: str) -> bool:
    """As a password does beside ordinary words: it mixes letters with digits or symbols."""
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#%^&*$].", value)
    is_term = re.fullmatch(
        r"(?i:sha|aes|rsa|hs|rs|es|utf|base|argon|oauth|pbkdf|ed)-?\d+\w*", value
    )
    return bool(is_mixed and len(value) >= 6 and not re.search(r" |=\w", value) and not is_term)


# By syntax: places that only ever hold a secret.

_ARGUMENT = r"""(?:"[^"\n]{1,200}+"|'[^'\n]{1,200}+'|[^\s"']{1,200}+)"""
_SAME_COMMAND = r"(?:[^\n|;]|(?<=\\)\n){0,300}?(?<=\s)"
_PLACES = [
    (hint, re.compile(pattern, re.IGNORECASE | re.MULTILINE))
    for hint, pattern in (
        ("://", r"://[^\s/:@]{0,100}+:(?!\d{1,5}/)(\S{1,200})@[\w\[]"),
        ("@tcp(", r"\w:([^\s:]{1,200})@tcp\("),
        ("bearer ", r"\bbearer +(?=[\w.~+/=-]{0,60}[\d_.])([\w.~+/=-]{12,}+)"),
        ("authorization", r"""authorization\W{1,6}(?:basic|token|apikey) +([\w.~+/=:-]{8,}+)"""),
        ("cookie", r"""\bcookie["']?: ?["']?([\w.-]{1,60}+=[^\n"']++)"""),
        ("identified", rf"identified (?:with \w{{1,40}} )?by (?=[\"'])({_ARGUMENT})"),
        ("password", r"\b(?:user|role) \S{1,60}+ [a-z ]{0,40}password ('[^'\n]{1,200}+')"),
        ("login", r"\blogin \S{1,100}+\s{1,20}+password (\S++)(?= *$| machine)"),
        (":5432:", r"^[\w.*-]{1,200}+:5432:[\w*-]{1,64}+:[\w*-]{1,64}+:(\S++)"),
        (
            "curl ",
            rf"""\bcurl {_SAME_COMMAND}(?:-u|--user)[ =]?["']?[^\s:]{{0,100}}+:({_ARGUMENT})""",
        ),
        ("curl ", rf"""\bcurl {_SAME_COMMAND}(?:-b|--cookie) (?=\S{{1,60}}=)({_ARGUMENT})"""),
        ("mysql", rf"\bmysql\w{{0,8}} {_SAME_COMMAND}(?-i:-p)({_ARGUMENT})"),
        ("-p", rf"\b(?:login|sshpass|mongo\w{{0,8}}) {_SAME_COMMAND}(?-i:-p) ?({_ARGUMENT})"),
        ("-p", rf"\b(?:sqlcmd|zip|unzip) {_SAME_COMMAND}(?-i:-P) ?({_ARGUMENT})"),
        ("redis-cli", rf"\bredis-cli {_SAME_COMMAND}-a ({_ARGUMENT})"),
        ("ldap", rf"\bldap[a-z]{{3,8}} {_SAME_COMMAND}(?-i:-w) ({_ARGUMENT})"),
        ("chpasswd", r"\w:([^\s'\"]{1,200}+)['\"]? ?\| ?(?:sudo )?chpasswd"),
        ("login(", rf"\blogin\([^(),\n]{{1,200}}+, ?(?=[\"'])({_ARGUMENT})\)"),
        ("auth", rf"\b\w{{0,20}}auth ?=? ?\([^(),\n]{{1,200}}+, ?(?=[\"'])({_ARGUMENT})\)"),
        ("secret set ", rf"\bsecret set {_SAME_COMMAND}(?:-b|--body|--value)[ =]({_ARGUMENT})"),
        (
            "value",
            rf"""\bvalue["']?: ?({_ARGUMENT}),?\s{{0,40}}+["']?name["']?: ?["']?"""
            r"""\w{0,60}?(?:password|secret|token|api_key)\b""",
        ),
        ("pin", r"\bpin(?: is|:|=| code is) ?(\d{4,8})\b"),
        ("stdin", rf"\becho (?:-n )?({_ARGUMENT}) ?\|[^\n|]{{0,200}}-stdin\b"),
    )
]


def _by_syntax(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for hint, place in _PLACES:
        for found in place.finditer(text) if hint in lowered else ():
            if not _STAND_IN.match(found[1].strip("\"'")):
                yield found.span(1)


_LOGIN_WORD = re.compile(r"passw|secret|credential|log ?in|auth|connect", re.IGNORECASE)
# What password rules make of a word: it gains a capital, digits and a symbol.
_DECORATED_WORD = re.compile(
    r"""(?<![^\s"'`:])(?=[\w@$]{0,30}[a-z]{3})(?=[\w!@#$%^&*]{0,30}\d)(?=\w{0,30}[!#$%^&*])"""
    r"""[A-Z][\w!@#$%^&*]{7,30}+(?![^\s"'`,.|])"""
)
_LOGIN_CONTEXT_CHARS = 120


def _near_a_login(text: str) -> Iterator[Span]:
    for found in _DECORATED_WORD.finditer(text):
        if _LOGIN_WORD.search(text, max(found.start() - _LOGIN_CONTEXT_CHARS, 0), found.start()):
            yield found.span()


# By randomness: a long token that nothing marks as a secret.

_LONG_TOKEN = re.compile(r"(?<![\w+/-])[\w+/-]{20,}+={0,2}", re.ASCII)
_WORD_IN_A_TOKEN = re.compile(r"(?<![^_/-])[a-z]{3,}+(?![^_/-])")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HEX = re.compile(r"(?<![A-Za-z0-9])(?:[a-z]{2,4}|SK)??([0-9a-f]{32,}+)(?![A-Za-z0-9])")
_COMMIT_DIGITS = 40
_BEFORE_A_CHECKSUM = re.compile(
    r"sha-?\d|md5|hash|digest|checksum|commit|etag|integrity|h1:|trace|\bid\b|_id|container"
    r"|docker|base64,|ssh-(?:rsa|ed25519)|_ZN|fingerprint",
    re.IGNORECASE,
)
_CHECKSUM_CONTEXT_CHARS = 40
_SHORTEST_RANDOM = 20
# Words have five or six letters. Random text changes between letters and digits far sooner.
_LONGEST_RANDOM_PIECE = 2.9


def _by_randomness(text: str) -> Iterator[Span]:
    for found in _LONG_TOKEN.finditer(text):
        token, start = found[0], found.start()
        if _BEFORE_A_CHECKSUM.search(text[max(start - _CHECKSUM_CONTEXT_CHARS, 0) : start + 7]):
            continue
        digits = _HEX.search(token)
        if digits:
            is_path = "/" in token or text.startswith(("  ", "."), found.end())
            if len(digits[1]) != _COMMIT_DIGITS and not is_path:
                yield found.span()
        elif _looks_random(token):
            yield found.span()


def _looks_generated(value: str, shortest: int) -> bool:
    is_encoded = re.fullmatch(r"[0-9a-f]{24,}|(?=.*\d)(?=.*[A-Z])[A-Za-z0-9+/]{24,}=*", value)
    return bool(is_encoded) or _looks_random(value, shortest)


def _looks_random(token: str, shortest: int = _SHORTEST_RANDOM) -> bool:
    """Whether some run of it, between the words that it may hold, breaks into very short pieces."""
    for between_words in _WORD_IN_A_TOKEN.split(token):
        run = re.sub("[_-]", "", between_words)
        pieces = _PIECE.findall(run)
        if len(run) < shortest or not pieces or re.fullmatch(r"[0-9a-f/]+|[0-9A-F/]+", run):
            continue
        changes = sum(one.isdigit() != other.isdigit() for one, other in pairwise(pieces))
        if len(run) / len(pieces) <= _LONGEST_RANDOM_PIECE or changes >= len(run) / 5:
            return True
    return False
