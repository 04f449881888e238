"""Whether the data has moved away from what a recipe was written for."""

import ast
import re
from collections.abc import Iterator, Mapping

from semobj.objects import words
from semobj.objects.grounding import normal
from semobj.recipes import terms
from semobj.recipes.notation import notations, notations_among
from semobj.recipes.recipe import Recipe
from semobj.recipes.shape import ABSENT, MARKS, MISSING, UNTIDY, Look, is_contents, kinds_in, place_name
from semobj.tools.code import Code

LARGEST_VOCABULARY = 30
_MOST_LISTED = 30
_MINDS_MISSING = re.compile(r"\bNone\b|(is|not|drop|fill)_?(na|null|nan)|\b(null|coalesce|ifnull)\b", re.I)
_MINDS_CASE = re.compile(r"\b(lower|upper|casefold|title)\(")
_SKIPS_HEADER = re.compile(r"\[1:\]|, \*\w+ =|next\(\w+[,)]")
_COMPARES = r"== {0}\b|\b{0} =="
_SEARCHES = r"\b{0}(\.\w+\(\))* in |\.(startswith|endswith|contains|search)\({0}\b"


class Inspection:
    """The variables as one program sees them."""

    def __init__(self, recipe: Recipe, code: Code, variables: Mapping[str, object]) -> None:
        self._recipe, self._code = recipe, code
        self.look = look = Look(variables, terms.names_of(code), recipe.shape)
        arguments = {one.variable: variables[one.variable] for one in recipe.parameters}
        self.texts = {place: texts for place, texts in look.texts.items() if place not in arguments}
        """The distinct texts in each field that the program reads."""
        self.notes = look.notes | (look.headers if _SKIPS_HEADER.search(code.text) else {})
        """Digests of what told the model the meaning of fields."""
        self._sought = {repr(text): text for text in terms.texts_of(code)}
        self._free = [one.variable for one in recipe.parameters if not one.only]
        # Any date may be asked about, whether or not it occurs.
        self._given = {
            name: value
            for name in self._free
            if type(value := arguments[name]) is str and not terms.date_in(value)
        }
        for owner, fields in look.kinds.items():
            for field, kinds in fields.items():
                texts = self.texts.get(place_name(owner, field), ())
                kinds.update([UNTIDY] * (len(set(map(_folded, texts))) < len(texts)), notations(texts, code))

    def homes(self) -> dict[str, list[str]]:
        """Say where each text is found that the program looks for. A guess that is found nowhere has none."""
        guesses = set(map(repr, filter(self._is_guess, terms.compared_texts(self._code))))
        guesses.update(name for name in self._given if self._is_used(_COMPARES, name))
        found = {name: self.places_of(text) for name, text in (self._sought | self._given).items()}
        return {name: places for name, places in found.items() if places or name in guesses}

    def _is_used(self, pattern: str, name: str) -> bool:
        return bool(re.search(pattern.format(name), ast.unparse(self._code.tree)))

    def _is_guess(self, text: str) -> bool:
        """A date, a pattern, a field's name or a part of some value is none."""
        if not re.search(r"[^\W\d]{2}", text) or "%" in text or self._is_field(text):
            return False
        return not any(text.casefold() in one.casefold() for texts in self.texts.values() for one in texts)

    def _is_field(self, text: str) -> bool:
        return any(text in fields for fields in self.look.kinds.values())

    def places_of(self, text: str) -> list[str]:
        return [place for place, texts in self.texts.items() if text in texts]

    def vocabulary(self, homes: Mapping[str, list[str]]) -> dict[str, list[str]]:
        places = {place for some in homes.values() for place in some or self.texts}
        # The model has written this code for these arguments, though the data lacks them.
        absent = {name: [terms.digest(text)] for name, text in self._given.items() if not homes.get(name)}
        return absent | {
            place: sorted(map(terms.digest, self.texts[place]))
            for place in sorted(places)
            if len(self.texts[place]) <= LARGEST_VOCABULARY
        }

    def changes(self) -> Iterator[str]:
        """Yield each reason why the program may no longer be right."""
        for owner, now in self.look.kinds.items():
            if owner in self._recipe.shape:
                yield from self._changed_fields(owner, now)
        for name, note in self.notes.items():
            if note not in self._recipe.notes.get(name, [note]):
                yield f"{name} has another docstring, hint or header now"
        for name, text in (self._sought | self._given).items():
            if not self.places_of(text) and (meant := self._respelled(text)):
                yield f"{meant} writes {text!r} differently now"
            elif name in self._recipe.homes:
                yield from self._changed_vocabulary(name, text)
        for name in self._free:
            listed = f"{name}[]"
            for text in sorted(self.texts.get(listed, ()))[:_MOST_LISTED]:
                if self.places_of(text) == [listed] and (meant := self._respelled(text, listed)):
                    yield f"{meant} writes {text!r} differently"

    def has_unseen_argument(self) -> bool:
        """Tell whether an argument should be a value of the data, and the sample lacks it."""
        return any(
            name in self._recipe.homes and not self.places_of(text) and not self._was_there(name, text)
            for name, text in self._given.items()
        )

    def _changed_fields(self, owner: str, now: Mapping[str, set[str]]) -> Iterator[str]:
        then = {field: kinds_in(text) for field, text in self._recipe.shape[owner].items()}
        for field in then.keys() - now.keys():
            if not is_contents(field) and ABSENT not in then[field]:
                yield f"{place_name(owner, field)} is gone"
        for field, kinds in now.items():
            place = place_name(owner, field)
            if field not in then:
                yield from [] if is_contents(field) else [f"{place} is new"]
                continue
            was_written, is_written = notations_among(then[field]), notations_among(kinds)
            old, new = then[field] - MARKS - was_written, kinds - MARKS - is_written
            marks = (kinds - then[field]) & MARKS
            is_read = place in self.look.texts
            if old and new and (new - old if is_read else old.isdisjoint(new)):
                yield f"{place} held {' and '.join(sorted(old))}, and now holds {min(new - old)}"
            elif was_written and is_written - was_written:
                yield f"{place} has values now that are {min(is_written - was_written)}"
            elif is_read and marks & {MISSING, ABSENT} and not self._minds_missing(field):
                yield f"{place} has missing values now"
            elif UNTIDY in marks and not _MINDS_CASE.search(self._code.text):
                yield f"{place} has values now that differ only in case or spaces"

    def _minds_missing(self, field: str) -> bool:
        tests = [node.test for node in ast.walk(self._code.tree) if isinstance(node, ast.If | ast.IfExp)]
        tests += [test for node in self._code.nodes(ast.comprehension) for test in node.ifs]
        tests += [value for node in self._code.nodes(ast.BoolOp) for value in node.values]
        is_tested = re.compile(rf"(not )?[\w.]+(\.|\['|\.get\('){re.escape(field)}('[])])?").fullmatch
        return any(is_tested(ast.unparse(test)) for test in tests) or any(
            _MINDS_MISSING.search(line) and all(name in line for name in terms.names_among(field)[-1:])
            for line in self._code.text.splitlines()
        )

    def _respelled(self, text: str, own_place: str = "") -> str | None:
        if _MINDS_CASE.search(self._code.text) or self._is_field(text):
            return None
        wanted = _folded(text)
        if not wanted or self._recipe.homes.get(repr(text)) == []:
            return None
        places = (place for place, texts in self.texts.items() if wanted in map(_folded, texts))
        return next((place for place in places if place != own_place), None)

    def _changed_vocabulary(self, name: str, text: str) -> Iterator[str]:
        homes = self._recipe.homes[name]
        is_there = any(text in self.texts.get(place, ()) for place in homes or self.texts)
        if name in self._given:
            is_known = is_there or self._was_there(name, text) or self.look.sampled.intersection(homes)
            if homes and not is_known and not self._is_searched_for(name, text):
                yield f"{text!r} is no value of {homes[0]}"
        # A value that the message names means itself, whatever other values there are.
        elif not (is_there and is_named(text, self._recipe)):
            for place in homes or self.texts:
                known = self._recipe.vocabulary.get(place)
                if known is None and self._was_filled(place):
                    continue  # It holds names or prose, of which there are always new ones.
                if not set(known or ()).issuperset(map(terms.digest, self.texts.get(place, ()))):
                    yield f"{place} has a value that the recipe has not seen"

    def _is_searched_for(self, name: str, text: str) -> bool:
        """Tell whether the code takes the argument as a part of a value, and it is one."""
        values = (one for place in self._recipe.homes[name] for one in self.texts.get(place, ()))
        return self._is_used(_SEARCHES, name) and any(text.casefold() in one.casefold() for one in values)

    def _was_filled(self, place: str) -> bool:
        return any(
            place_name(owner, one) == place for owner, all_ in self._recipe.shape.items() for one in all_
        )

    def _was_there(self, name: str, text: str) -> bool:
        places = (name, *self._recipe.homes.get(name, ()))
        return any(terms.digest(text) in self._recipe.vocabulary.get(place, ()) for place in places)


def is_named(text: str, recipe: Recipe) -> bool:
    """Tell whether the user gave this text: in the message, an argument that is fixed, or a standing word."""
    said = said_in(recipe)
    return bool(words.stems(text) & words.stems(said)) or f" {normal(text)} " in f" {normal(said)} "


def said_in(recipe: Recipe) -> str:
    arguments = (f"{one.label} {one.only}" for one in recipe.parameters)
    return " ".join([*words.split(recipe.message), *arguments, recipe.instructions, recipe.correction])


def _folded(text: str) -> str:
    """Forget letter case and how words are joined. In a flag or a grade, case has meaning."""
    return text if len(text) < 2 else " ".join(text.casefold().replace("_", " ").split())
