"""Made-up lines of kinds that the corpora lack: lists, tables, datelines, scores and requests."""

import random
import re
from collections.abc import Callable

from tagstream_plugins.tasks.tagging.corpus import Example

# P is a person, S a surname, O an organisation, T a team, L a place, N a number and D a date.
# One of the choices in <a/b> is taken.
_SENTENCES = """\
{L} (<{O}/AP/AFP>) <-/--/—> {P} <said/left/returned/resigned> on {D}.
{L}<,/> {D}
{L}, {L}<,/> {D}
<By/From:/Contact:/--> {P}, {O}
{P}, <chief executive/a director/head of research/an analyst/a lawyer> <of/at/with> {O}, <agreed/declined to comment>.
{O} <spokesman/spokeswoman/chairman/CEO/analyst> {P} told <reporters/{O}> in {L}.
{O} <said/reported/announced> on {D} that it <would/will/may> <buy/sue/merge with/supply> {O}.
<Shares in/Profits at/Sales at> {O} <rose/fell/jumped> {N} percent<, while {O} was flat/ in {L}/>.
{O}<, {O}/> and {O} <are hiring/cut their prices/signed a deal/opened offices> in {L}.
<I/We/She/He> <worked at/applied to/had a call with/bought it from/left> {O} <last year/in {L}/and {O}>.
<Book/Find/I need> a <flight/train/ride> from {L} to {L} <for {P}/on {D}/please>.
<What's the weather/What time is it/Any good hotels> in {L}?
<Send/Forward> the <contract/slides/bill> to {P} <at {O}/in {L}>.
{P} <of/from> <{O}/{L}> <visited/called/spoke to/wrote to/joined> <{O}/{P}> <and {O}/and {P}/> in {L}.
{T} <beat/lost to/drew with/host/will face> {T} <{N}-{N} /><on {D}/at home/in the final>.
{T} <coach/striker/captain/manager/pitcher/goalkeeper> {P} <was injured/scored twice/has signed for {T}>.
{S} <scored/hit a home run/had {N} points> as <the /> {T} <won/beat {T}/went top of the league>.
""".splitlines()  # noqa: E501
_ROWS = """\
{P} ({L}) {N}
{N}. {P} ({L}) {N}
{P} ({L}) <beat/vs./def.> {P} ({L}) {N}-{N} {N}-{N}
{T} {N} {T} {N}
{T} {N} <-/> {T} {N} ({S} {N}, {S} {N})
{T} <v/vs./at> {T}
{T} {N} {N} {N} {N} {N}
{N}. {L} {N}
{O} <+/-/$>{N} {N}%
| {P} | {O} | {L} |
<-/*> <{P}/{O}/{L}>
<-/*> **{O}**: {L}
{P}, {O}, {L}
{S}, {S}, {S} and {S}
""".splitlines()
_DATES = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
    "May",
    "Oct",
]
_CLUBS = ["", "", "", "", " United", " City", " Rovers", " FC", " State", " Tigers", " Giants"]
_TAGS = {"P": "PERSON", "S": "PERSON", "O": "ORG", "T": "ORG", "L": "PLACE"}


def choose(pattern: str, chance: random.Random) -> str:
    """With one of the choices of each <a/b>."""
    return re.sub("<(.*?)>", lambda found: chance.choice(found[1].split("/")), pattern)


def made_up_line(invent: Callable[[str, str], str], chance: random.Random) -> Example:
    """`invent(like, tag)` gives a name."""
    rows = [chance.choice(_ROWS)] * chance.choice([1, 1, 2, 4])
    pattern = "\n".join(rows) if chance.random() < 0.4 else chance.choice(_SENTENCES)
    pattern = choose(pattern, chance)
    text, spans = "", []
    for slot, plain in re.findall(r"\{(\w)\}|([^{]+)", re.sub(" +", " ", pattern)):
        piece = plain or _fill(slot, invent, chance)
        spans += [(len(text), len(text) + len(piece), _TAGS[slot])] if slot in _TAGS else []
        text += piece
    spans += [(*found.span(), "ORG") for found in re.finditer(r"(?<=\()AF?P(?=\))", text)]
    return Example(text, sorted(set(spans)), "made up")


def _fill(slot: str, invent: Callable[[str, str], str], chance: random.Random) -> str:
    if slot == "N":
        return str(round(chance.expovariate(0.1), chance.choice([None, None, None, 2])))
    if slot == "D":
        day, year = chance.randint(1, 28), chance.randint(1980, 2030)
        name = chance.choice(_DATES)
        return chance.choice(
            [name if "day" in name else f"{name} {day}", f"{year}-{day % 12 + 1:02}-{day:02}"]
        )
    if slot == "T" and chance.random() < 0.75:
        return invent("Ab", "PLACE") + chance.choice(_CLUBS)
    return invent("Ab Cd" if slot == "P" else "Ab", _TAGS[slot])
