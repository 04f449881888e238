"""Recognising secrets, by the name they stand under and by their look."""

import functools
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from semobj import config

HIDDEN = "<secret>"
Span = tuple[int, int]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Matched against a name's lower-case words, joined by single spaces. The last noun decides what a
# name stands for: a `reset_token` is a token, a `token_count` is a count.
_SECRET_NAME = re.compile(
    r"""(?:^|\ )(?:
        [a-z]*(?:pass(?:word|wort|wd|phrase|code)s?|secrets?) | pass\ (?:word|phrase|code) | pwd | pw
      | token | credentials? | creds | authorization | auth | cookies? | cookie\ ?jar | bearer | jwt
      | t?otp | cv[vc] | (?:^|(?<=card\ )|(?<=user\ )|(?<=atm\ ))pin | pin\ (?:code|number)
      | (?:api|access|auth|bearer|bot|csrf|refresh|session)\ ?tokens?
      | (?:api|access|account|app|auth|client|consumer|decryption|encryption|fernet|hmac|jwt|licen[cs]e
          |master|priv|private|secret|service|session|shared|signing|ssh|subscription|webhook
          |anthropic|aws|gemini|openai|stripe)\ ?keys?
      | (?:admin|db|database|ftp|mail|mysql|proxy|redis|root|smtp|user)\ ?pass
      | card\ ?(?:number|num|no)s?
      | (?:backup|recovery|security)\ codes? | (?:seed|recovery)\ phrase
    )(?:\ (?:b|base|bytes|confirm|confirmation|data|dev|digest|enc|encrypted|hash|hashes|header|hex|live
          |new|old|pem|plain|plaintext|prod|raw|salt|str|string|test|text|v|value|values))*$""",
    re.VERBOSE,
)
_ORDINARY_NAME = re.compile(
    r"^(?:is|has|use|uses|needs?|requires?|allow|show|hide|n|num|max|min|total) | (?:by|with|without) "
    r"|(?:^| )(?:bos|cancel|cancellation|cls|cur|current|end|eof|eos|first|last|mask|next|pad|per|prev"
    r"|previous|sep|special|start|stop|unk|page|pagination|continuation) token$"
)
# Every secret name holds one of these, so that a long text is searched for a few literals only.
_CUES = "pass secret pw token cred auth cookie bearer jwt otp cv card pin key code phrase"
_NAME_CUES = [re.compile(cue + r"[\w-]{0,40}") for cue in _CUES.split()]


@functools.lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Tell whether a value under this attribute, key, column or header name is a secret."""
    if len(name) > 80 or name.count(" ") > 2 or name == "PWD":  # the shell's working directory
        return False
    words = " ".join(_WORD.findall(name)).lower()
    return bool(_SECRET_NAME.search(words)) and not _ORDINARY_NAME.search(words)


def is_value_column(name: object) -> bool:
    """Tell whether a column holds the values of a table of settings, in which another cell names each."""
    return isinstance(name, str) and " ".join(_WORD.findall(name)[-1:]).lower() in ("value", "val")


def name_cues(text: str) -> Iterator[Span]:
    """Yield the places where a secret name may end. Much faster than testing each word."""
    folded = text.encode("ascii", "replace").lower().decode()  # `str.lower` may change the length
    return (match.span() for cue in _NAME_CUES for match in cue.finditer(folded))


def is_distinctive(secret: str) -> bool:
    """Tell whether a secret is unlike ordinary words and numbers, so that it can be sought in any text."""
    is_plain = re.fullmatch(r"[A-Za-z_ .@/-]*|[\d :./-]*", secret)
    return len(secret) >= (12 if is_plain else 7)


def _key(prefix: str, rest: str) -> str:
    # The literal comes first, where the regex engine can scan for it; the word boundary is checked after.
    return rf"({prefix}(?<![A-Za-z0-9_-]{prefix}){rest})"


_RANDOM = r"(?=[\w-]{0,60}[0-9A-Z])[\w-]{20,}"
_FORMATS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        _key("sk", rf"(?:-{_RANDOM}|_(?:live|test)_\w{{10,}})"),
        _key("rk_", r"(?:live|test)_\w{10,}"),
        _key("whsec_", r"\w{20,}"),
        _key("gh", r"[pousr]_[A-Za-z0-9]{20,}"),
        _key("github_pat_", r"\w{20,}"),
        _key("glpat-", r"[\w-]{20,}"),
        _key("gsk_", r"[A-Za-z0-9]{30,}"),
        _key("hf_", r"[A-Za-z0-9]{30,}"),
        _key("npm_", r"[A-Za-z0-9]{30,}"),
        _key("pypi-", r"Ag[\w-]{30,}"),
        _key("xox", r"[abeprs]-[\w-]{10,}"),
        _key("A", r"(?:[KS]IA[0-9A-Z]{16}\b|Iza[\w-]{30,})"),
        _key(r"ya29\.", r"[\w-]{20,}"),
        _key(r"SG\.", r"[\w-]{16,}+\.[\w-]{16,}"),
        _key("eyJ", r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
        _key(r"\$", r"(?:2[aby]\$\d\d|argon2i?d?)\$[\w./+=,$]{30,}"),
        r"hooks\.slack\.com/services/([\w/]{20,})",
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:\s|\\n|\\r)*+[\w+/]{4}"
        r"(?:[\w\s+/=\\:,]|-(?!-))*+(?:-----END [A-Z ]{0,40}-----)?)",
        r"://[^\s/:'\"\0]{0,100}+:(?!\d+[/?])(?![{$%<*])([^\s/'\"\0]{1,200})@",
        r"://([A-Za-z0-9]{20,200}+)@",
        r"Bearer ((?=[\w.~+/-]{0,60}\d)[\w.~+/-]{8,}=*|[\w.~+/-]{24,}=*)",
    )
]

_NAME_START = re.compile(r"[\w-]*", re.ASCII)
_QUOTED = r"""[bru]?(?P<quote>"{3}|'{3}|\\?["'])(?P<value>(?:(?!(?P=quote))(?:\\.|[^\\\n\0])){1,4000}+)"""
_ASSIGNED_LITERAL = re.compile(
    rf"""(?:\\?["']\]?)?(?:: ?[\w.\[\]| ]{{1,40}}?)? {{0,20}}(?:[=!]=|=|:) {{0,20}}{_QUOTED}"""
)
_HEADER_PAIR = re.compile(rf"""["'], ?{_QUOTED}(?P=quote)\)""")
_HEADER_LINE = re.compile(r""": ?(?P<value>(?:Basic|Bearer|Digest|[Tt]oken) [^\s"'\0]+|[\w.-]+=[^\n"'\0]+)""")
_ELEMENT_TEXT = re.compile(r">(?P<value>[^<\0]{1,4000}+)</")
_PARAMETER = re.compile(r"""=(?P<value>[^\s&;"'\0]{1,200})""")
_REST_OF_VALUE = re.compile(r"""[^\s&;,"'\0()\[\]{}]*""")
_BARE = re.compile(r"""(?: ?= ?|: ?)(?P<value>[^\s&;,"'\0()\[\]{}]{1,200}+)(?![(\[])""")
_PLACEHOLDER = re.compile(
    r"(?:\w+ )?(?:<.*|\{.*\}|\$\{?[A-Z_]+\}?|(?:%(?:\(\w+\))?[sr]\W*)+|[*.?]+|None|null)|\W*"
)
_CODE = re.compile(r"[A-Za-z_]+\d?(?:\.[A-Za-z_]\w*)+|[A-Za-z_.:]+|-?[\d.]{1,3}")


def _value_after(text: str, name: str, start: int, end: int) -> re.Match[str] | None:
    """Find the value given to the secret name at `text[start:end]`, unless it is code or prose."""
    before = text[max(start - 2, 0) : start]
    if text[end] == ">":
        return _ELEMENT_TEXT.match(text, end) if before.endswith("<") else None
    if found := _ASSIGNED_LITERAL.match(text, end):
        # In `input("Password: ")` the quote closes the text that the name stands in.
        closes = before.endswith(found["quote"]) and text[end] not in "\\'\""
        # A parser compares its `token` with words, and `"Basic " + encoded` has its secret elsewhere.
        is_word = name.lower() == "token" and "==" in found[0] and not is_distinctive(found["value"])
        return (
            None if closes or is_word or found["value"][0] in " ),\t" or found["value"][-1] == " " else found
        )
    is_header = "-" in name or name.lower() in ("authorization", "cookie")
    if is_header and (found := _HEADER_LINE.match(text, end) or _HEADER_PAIR.match(text, end)):
        return found
    # In a query, a connection string, a command line or an environment file, even a plain word is a value.
    is_setting = before.endswith(("?", "&", ";")) or name.startswith("--") or name.isupper()
    if is_setting and (found := _PARAMETER.match(text, end)):
        return None if found["value"].endswith((",", ")")) or "(" in found["value"] else found
    found = _BARE.match(text, end)
    if (
        found
        and text[end] == "="
        and re.search(r"\b(?:host|dbname|user)=[\w.-]+ $", text[max(start - 80, 0) : start])
    ):
        return found
    return found if found and not _CODE.fullmatch(found["value"]) else None


def _named_values(text: str) -> Iterator[Span]:
    covered = 0
    for end in sorted({end for _, end in name_cues(text)}):
        if end < covered or text[end : end + 1] not in ("=", ":", ">", " ", "'", '"', "\\"):
            continue
        backwards = _NAME_START.match(text[max(end - 81, 0) : end][::-1])
        name = backwards[0][::-1] if backwards else ""
        start = end - len(name)
        if is_secret_name(name) or (name == "PWD" and text[start - 1 : start] == ";"):
            found = _value_after(text, name, start, end)
            if found and not _PLACEHOLDER.fullmatch(found["value"]):
                # Only a bare value's start was judged, so that a run of near misses stays linear.
                rest = found.re in (_PARAMETER, _BARE) and _REST_OF_VALUE.match(text, found.end())
                covered = (rest or found).end()
                yield found.start("value"), covered if rest else found.end("value")


def environment_secrets() -> list[str]:
    """Return the values of the environment variables that have a secret name."""
    values = (os.environ[name] for name in os.environ if is_secret_name(name))
    return [value for value in values if type(value) is str]  # in an isolated child they are masks


def occurrences(text: str, known: Iterable[str]) -> Iterator[Span]:
    """Yield each place where one of the known secrets stands, if it is distinctive."""
    for secret in filter(is_distinctive, known):
        start = text.find(secret)
        while start >= 0:
            yield start, start + len(secret)
            start = text.find(secret, start + len(secret))


def secret_spans(text: str) -> Iterator[Span]:
    """Yield each place that looks like a secret. None crosses a NUL, so texts can be joined by one."""
    yield from (match.span(1) for pattern in _FORMATS for match in pattern.finditer(text))
    if "=" in text or ":" in text or "," in text or "</" in text:
        yield from _named_values(text)


def hide(text: str, spans: Iterable[Span]) -> str:
    """Replace the spans, which may overlap, with `HIDDEN`."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], HIDDEN]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def redact(text: str) -> str:
    """Return the text with each secret in it replaced by `HIDDEN`. Takes linear time."""
    return hide(text, [*secret_spans(text), *occurrences(text, environment_secrets())])


def scrubbed(part: Any) -> Any:
    """Return text, or JSON data that holds text, in a form that is fit to be written to a file."""
    if isinstance(part, dict):
        return {name: scrubbed(value) for name, value in part.items()}
    if isinstance(part, list | tuple):
        return [scrubbed(item) for item in part]
    if isinstance(part, str):
        return redact(hide(part, occurrences(part, [config.current().api_key or ""])))
    return part
