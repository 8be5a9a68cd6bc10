"""Home Assistant's sentence templates, as hassil parses them, become a grammar."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from hassil import expression as syntax
from hassil.intents import (
    IntentData,
    Intents,
    RangeSlotList,
    SlotList,
    TextSlotList,
    WildcardSlotList,
)
from hassil.parser import ParseError
from hassil.util import check_excluded_context, check_required_context

from tagstream.errors import TagstreamError
from tagstream_plugins.tasks.speech.commands.grammar import WILDCARD, Command, Grammar, Slot, Value
from tagstream_plugins.tasks.speech.lexicon import Lexicon
from tagstream_plugins.tasks.speech.spoken import ways_to_say

MAX_RANGE, MAX_ITEMS = 20_000, 1_000_000
SPELLING = 40  # the work of spelling out a number, in nodes
# Home Assistant fills these lists itself, so its own sentences use them without defining them.
HOUSEHOLD = ("name", "area", "floor")
_LAYOUT = "It needs `intents`, each with `data`, a list of blocks that each have `sentences`."


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Reads on, off, yes and no as words, which YAML 1.1 takes for true and false."""

    def word_or_truth(self, node: yaml.ScalarNode) -> str | bool:
        return {"true": True, "false": False}.get(node.value.lower(), node.value)


_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.word_or_truth)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_yaml_str)


def read_templates(text: str, lexicon: Lexicon) -> Grammar:
    """`text` is YAML, or JSON."""
    try:
        document = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise TagstreamError(f"The grammar is not YAML: {' '.join(str(error).split())}.") from error
    if not isinstance(document, dict) or not isinstance(document.get("intents"), dict):
        raise TagstreamError(f"This is not a grammar. {_LAYOUT} A plain list goes in `phrases`.")
    _check_plain(document)
    try:
        return _Reader(Intents.from_dict({"language": "en"} | _tidied(document)), lexicon).read()
    except TagstreamError:
        raise
    except KeyError as error:
        raise TagstreamError(f"The grammar lacks the key {error}. {_LAYOUT}") from error
    except (
        ParseError,
        AssertionError,
        AttributeError,
        TypeError,
        ValueError,
        OverflowError,
    ) as error:
        raise TagstreamError(f"The grammar is wrong: {str(error)[:200]}. {_LAYOUT}") from error


def _check_plain(document: Any) -> None:
    """Slots go out as JSON, and YAML's aliases can make a few lines stand for endless data."""
    items = [document]
    for item in items:
        if isinstance(item, dict | list):
            items += [*item, *item.values()] if isinstance(item, dict) else item
        elif isinstance(item, bytes | set | tuple) or item in (math.inf, -math.inf) or item != item:
            raise TagstreamError(f"The grammar holds {item!r:.40}, which JSON could not.")
        if len(items) > MAX_ITEMS:
            raise TagstreamError(f"The grammar is too large: it has over {MAX_ITEMS:,} items.")


def _tidied(document: dict[str, Any]) -> dict[str, Any]:
    """hassil wants a list's values as text, and would read a lone sentence letter by letter."""
    blocks = [block for intent in document["intents"].values() for block in intent["data"]]
    for block in blocks:
        if isinstance(block["sentences"], str):
            block["sentences"] = [block["sentences"]]
    for owner in (document, *blocks):
        for listed in owner.get("lists", {}).values():
            for at, value in enumerate(listed.get("values", ())):
                value = {"in": value, "out": value} if isinstance(value, int | float) else value
                if isinstance(value, dict) and isinstance(value["in"], int | float):
                    listed["values"][at] = value | {"in": str(value["in"])}
    return document


class _Reader:
    def __init__(self, intents: Intents, lexicon: Lexicon) -> None:
        self.intents, self.grammar = intents, Grammar(lexicon.split)
        self.block = IntentData([])  # the one being read, whose own rules and lists come first
        self.lists: dict[Any, int] = {}
        self.inside: list[str] = []  # the rules and the list being read

    def read(self) -> Grammar:
        grammar, starts = self.grammar, []
        skipped = (grammar.text(text, grammar.ending(Value())) for text in self.intents.skip_words)
        polite = Slot(None, grammar.any_of(skipped))

        def politely(then: int) -> int:
            return grammar.any_of([then, grammar.slot(polite, then)])

        for name, intent in self.intents.intents.items():
            for self.block in intent.data:
                end = politely(grammar.ending(Command(str(name), slots=self.block.slots)))
                starts += [self.node(sentence, end) for sentence in self._sentences()]
        grammar.start = politely(politely(grammar.any_of(starts)))
        return grammar

    def _sentences(self) -> Iterator[syntax.Expression]:
        for text in self.block.sentence_texts:
            try:
                yield IntentData([text]).sentences[0].expression
            except (ParseError, AttributeError) as error:
                raise TagstreamError(
                    f"The grammar's sentence {str(text)[:80]!r} is not a template. Check its "
                    "brackets, and put it in quotes if it starts with one."
                ) from error

    def node(self, part: syntax.Expression, then: int) -> int:
        """The node from which `part` is said, and then whatever follows `then`."""
        grammar = self.grammar
        match part:
            case syntax.TextChunk():
                return grammar.text(part.original_text, then)
            case syntax.Alternative():
                return grammar.any_of([self.node(item, then) for item in part.items])
            case syntax.Permutation():
                return self._permuted(part.items, then)
            case syntax.Group():
                for item in reversed(part.items):
                    then = self.node(item, then)
                return then
            case syntax.RuleReference():
                rule = self.block.expansion_rules.get(part.rule_name)
                rule = rule or self.intents.expansion_rules.get(part.rule_name)
                if rule is None:
                    raise TagstreamError(f"The grammar has no rule <{part.rule_name}>.")
                return self._within(f"<{part.rule_name}>", rule.expression, then)
        assert isinstance(part, syntax.ListReference)
        name = None if part.is_capture else part.slot_name
        return grammar.slot(Slot(name, self._list(part)), then)

    def _within(self, name: str, part: syntax.Expression, then: int) -> int:
        if name in self.inside:
            raise TagstreamError(f"The grammar's rule {name} uses itself.")
        self.grammar.spend(10)  # a rule is read afresh wherever it is used
        self.inside.append(name)
        node = self.node(part, then)
        self.inside.pop()
        return node

    def _permuted(self, items: list[syntax.Expression], then: int) -> int:
        """One node for each set of items still to be said, rather than for each order."""
        self.grammar.spend(len(items) << len(items))
        nodes = [then]
        for left in range(1, 1 << len(items)):
            firsts = [(item, 1 << at) for at, item in enumerate(items) if left >> at & 1]
            ways = [self.node(item, nodes[left - bit]) for item, bit in firsts]
            nodes.append(self.grammar.any_of(ways))
        return nodes[-1]

    def _list(self, reference: syntax.ListReference) -> int:
        """Its first node. All uses share it, if their contexts allow the same values."""
        name, block = reference.list_name, self.block
        if outer := [inside for inside in self.inside if inside[0] == "{"]:
            raise TagstreamError(f"A value of {outer[0]} uses {{{name}}}; lists cannot be nested.")
        listed: SlotList | None = block.slot_lists.get(name) or self.intents.slot_lists.get(name)
        if inline := reference.get_inline_range():
            listed = RangeSlotList(None, *inline)
        if isinstance(listed, WildcardSlotList):
            return WILDCARD
        if isinstance(listed, RangeSlotList):
            key: Any = (listed.start, listed.stop, listed.step)
            key += (listed.fraction_type, listed.multiplier)
            starts = self._numbers(name, listed)
        elif isinstance(listed, TextSlotList):
            allowed = [value for value in listed.values if self._allows(value.context)]
            key, starts = tuple(map(id, allowed)), (self._value(name, value) for value in allowed)
        elif name in HOUSEHOLD:
            key, starts = (), iter(())
        else:
            raise TagstreamError(f"The grammar has no list {{{name}}}.")
        if key not in self.lists:
            self.lists[key] = self.grammar.any_of(list(starts))
        return self.lists[key]

    def _allows(self, context: Mapping[str, Any] | None) -> bool:
        block, given = self.block, dict(context or {})
        required = check_required_context(block.requires_context, given, allow_missing_keys=True)
        return required and check_excluded_context(block.excludes_context, given)

    def _value(self, name: str, value: Any) -> int:
        written = value.text_in.text if isinstance(value.text_in, syntax.TextChunk) else None
        end = self.grammar.ending(Value(value.value_out, written))
        return self._within(f"{{{name}}}", value.text_in, end)

    def _numbers(self, name: str, span: RangeSlotList) -> Iterator[int]:
        parts = {None: 1, "halves": 2, "tenths": 10}[span.fraction_type]
        if (count := (span.stop - span.start) // span.step * parts) > MAX_RANGE:
            raise TagstreamError(f"The range {{{name}}} may have up to {MAX_RANGE:,} numbers.")
        self.grammar.spend(SPELLING * count)
        for number in span.get_numbers():
            if (number := round(number, 1)) <= span.stop:
                out = round(number * (span.multiplier or 1), 9)
                end = self.grammar.ending(Value(int(out) if out % 1 == 0 else out))
                yield from (self.grammar.words(words, end) for words in ways_to_say(number))
