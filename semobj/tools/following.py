"""The `follow` tool: one move in each direction from a function or a line."""

from collections.abc import Iterable, Mapping

from semobj.errors import UsageError
from semobj.objects.preview import clip
from semobj.objects.secrets import redact
from semobj.source.navigation.codebase import Codebase, short_name
from semobj.source.navigation.inference import inferred, position_of
from semobj.source.navigation.links import Link, Navigator
from semobj.source.navigation.live import LiveTypes
from semobj.source.navigation.outline import Spot
from semobj.source.navigation.starts import locate

_MOST_SHOWN = 12
_SURENESS = ("live", "definition", "override", "member", "guess")


def follow(name: str, variables: Mapping[str, object], structure_only: bool = False) -> str:
    """Show where code leads: the definitions that it uses, who refers to it, and where its values are set.

    `name` is a function, class or module, `file.py:12` for one line, or `Class.method:variable` for the
    lines that set a variable. With `structure_only`, no source comes out. Call this in the sandbox.
    """
    codebase = Codebase()
    spots, subject = _located(name.strip("`'\" \n"), variables, codebase)
    here = spots[0].definition
    codebase.include(here.source.file)
    codebase.survey([here.name.lower()])
    navigator = Navigator(codebase, LiveTypes([subject, *variables.values()]))
    onward = [link for spot in spots for link in navigator.onward(spot) if link.move != "enclosing"]
    around = [link for spot in spots for link in (*navigator.back(spot), *navigator.fields(spot))]
    groups = {
        "Leads to": _surest_first(onward, navigator, may_infer=not codebase.is_large),
        "Referred to by": [link for link in around if link.move == "reference"],
        "Reads values that are set at": [link for link in around if link.move == "assignment"],
        "Sets values that are read at": [link for link in around if link.move == "use"],
    }
    lines = [_shown(spot, structure_only) for spot in spots]
    for heading, links in groups.items():
        if rows := list({link.target: link for link in links[::-1]}.values())[::-1]:
            lines.append(f"{heading} ({min(len(rows), _MOST_SHOWN)} of {len(rows)}):")
            lines += [
                f"  {_reason(link)}: {_shown(link.target, structure_only)}" for link in rows[:_MOST_SHOWN]
            ]
    if natives := dict.fromkeys(one for spot in spots for one in navigator.native_calls(spot)):
        lines.append(f"Leaves Python for C code: {', '.join(list(natives)[:_MOST_SHOWN])}")
    if len(lines) == len(spots):
        lines.append("It leads to no other Python source, and nothing that refers to it was found.")
    lines += [f"Skipped {file}: {reason}." for file, reason in codebase.broken[:3]]
    return redact("\n".join(lines))


def _located(name: str, variables: Mapping[str, object], codebase: Codebase) -> tuple[list[Spot], object]:
    owner, _, variable = name.rpartition(":")
    if owner and variable.isidentifier():
        spot, subject = locate(owner, variables, codebase)
        here = spot.definition
        if here.kind == "function":
            uses = [one for one in here.mentions if one.name == variable]
            if not uses:
                raise UsageError(
                    f"{here.name} has no {variable}. It has: {', '.join(sorted(here.variables))}."
                )
            lines = dict.fromkeys(one.line for one in [one for one in uses if one.role == "store"] or uses)
            return [Spot(here, line) for line in lines][:_MOST_SHOWN], subject
    spot, subject = locate(name, variables, codebase)
    return [spot], subject


def _surest_first(links: Iterable[Link], navigator: Navigator, *, may_infer: bool) -> list[Link]:
    ordered = sorted(links, key=lambda link: (_SURENESS.index(link.move), link.rivals))
    guesses = {link: position_of(link) for link in ordered if link.move == "guess" and may_infer}
    meanings = inferred(guesses.values()) if guesses else {}
    kept = []
    for link in ordered:
        verdict = navigator.agrees(link, meanings.get(guesses[link], [])) if link in guesses else None
        if verdict is not False:
            kept.append(link._replace(move="definition") if verdict else link)
    return sorted(kept, key=lambda link: _SURENESS.index(link.move))


def _reason(link: Link) -> str:
    notes = {"live": " (by the live type)", "override": " (an override)", "guess": " (by name alone)"}
    return link.name + notes.get(link.move, "")


def _shown(spot: Spot, structure_only: bool) -> str:
    source = spot.definition.source
    place = f"{spot.definition.qualname} at {short_name(source.file, source.module)}:{spot.line}"
    code = "".join(source.redacted[spot.line - 1 : spot.line]).strip()
    return place if structure_only else f"{place}  {clip(code, 100)}"
