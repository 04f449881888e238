"""E-mail messages, whose parts nest and whose content is encoded."""

from collections.abc import Iterator
from typing import Any

from semobj.objects.adapters.records import records, value_of
from semobj.objects.adapters.registry import Column, Name, Part, Value, adapter
from semobj.objects.kinds import is_a
from semobj.objects.words import identifier

_ADDRESSES = "[address for name, address in email.utils.getaddresses({}.get_all({!r}))]"
_PARTS = "[part for part in @.walk() if not part.is_multipart(){}]"
_DECODED = "str(email.header.make_header(email.header.decode_header({})))"
_BODY = (
    "next(part.get_payload(decode=True).decode(part.get_content_charset('utf-8'), 'replace') "
    "for part in {}.walk() if part.get_content_type() == 'text/plain')"
)
_ATTACHMENT = (
    "@.get_filename()",
    "@.get_content_type()",
    "len(@.get_payload(decode=True))  # size in bytes",
    "@.get_payload(decode=True).decode()  # content, if it is text",
)


@adapter("email.Message")
def message(mail: Any, code: str) -> Iterator[Part]:
    yield f"e-mail {type(mail).__name__}"
    for header in dict.fromkeys(mail.keys()):
        if len(texts := [str(text) for text in mail.get_all(header)]) > 1:
            yield Value(f"{code}.get_all({header!r})", texts)
        else:
            yield Column(f"{code}[{header!r}]", texts)
            if "=?" in texts[0]:
                decoded = _DECODED.format(f"{code}[{header!r}]")
                yield Column(decoded, [value_of(_DECODED.format("text"), text=texts[0])], note="decoded")
        if header.lower() in ("from", "to", "cc", "bcc", "reply-to"):
            name = identifier(f"{header} addresses")
            yield Name(name, _ADDRESSES.format(code, header))
            yield Value(name, value_of(_ADDRESSES.format("mail", header), mail=mail))
    if is_a(mail, "email.MIMEPart") and (body := mail.get_body("plain")):
        yield Column(f"{code}.get_body('plain').get_content()", [body.get_content()], note="the text")
    elif any(part.get_content_type() == "text/plain" for part in mail.walk()):
        yield Name("body", _BODY.format(code))
        yield Column("body", [value_of(_BODY.format("mail"), mail=mail)], note="the text")
    yield from records("attachment", _PARTS.format(" and part.get_filename()"), mail, code, _ATTACHMENT)
    yield from records("part", _PARTS.format(""), mail, code, _ATTACHMENT[1:2])
