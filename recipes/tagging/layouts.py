"""Sentences as chat, Markdown and stories lay them out, with abbreviations and quoted speech."""

import random
import re
import textwrap
from dataclasses import dataclass

from recipes.tagging import people
from recipes.tagging.made_up import choose
from tagstream_plugins.tasks.tagging.corpus import Example
from tagstream_plugins.tasks.tagging.sentences import SENTENCE, paragraph

# S is a surname, N a number, W a word, w a few words. One of the choices in <a/b> is taken.
_WITHIN = """\
<with/for/to/by> <Dr./Mr./Mrs./Ms./Prof./Gen./Sen./Rev./St./Capt./Hon./Fr./Pres./Supt./Msgr./Drs.> {S}
<with/by> <J./A./J. R./C.S./T. S./Mary K./John F.> {S}
<at/by/before/around> {N}<:30/> <a.m./p.m./A.M./P.M.> <on Friday/tomorrow/sharp/EST/Tuesday/in the hall/and later>
<(e.g./(e.g.,/(i.e./(i.e.,/(cf./(incl./(esp./(viz./(approx./(a.k.a.> {w})
<e.g./i.e./vs./cf./incl./esp./a.k.a.> <{w}/{S}>
<in/see/on/under> <Fig./fig./No./no./Vol./vol./p./pp./Sec./Ch./Eq./Art./Rm./Apt./Ref./Ex./para.> {N}
<on/by/since> <Jan./Feb./Mar./Apr./Jun./Jul./Aug./Sep./Sept./Oct./Nov./Dec./Mon., Dec./Fri., Oct.> {N}
<in/for/from> the <U.S./U.K./U.N./E.U./D.C./Ph.D./M.A./B.Sc.> <{w}/{w}/Army/Senate/Department/Embassy>
<at/from/by> {S} <Inc./Corp./Ltd./Co./Bros./Jr./Sr./et al./Ave./Blvd./Rd./St./Univ./Ph.D./M.D.> <in {N}/and {S}/({N})/{w}>
<about/for/approx./ca./min./max./avg.> {N} <ft./in./lb./lbs./oz./min./sec./hrs./mi./tsp./tbsp./sq. ft./yrs.> {w}
({W}, {W}, etc.)
{W}, {W}, etc. {w}
<in/from/on> <{W}.com/{W}.py/Node.js/{S}.NET/.NET/`{W}.{W}()`/v{N}.{N}.{N}/${N}.50/Yahoo!/README.md/{S}.{S}>
<.../…/(really!)/(why?)/[sic]> {w}
""".splitlines()  # noqa: E501
_AT_THE_END = """\
<at/by/until> {N} <a.m./p.m.>
<in/to> the <U.S./U.K./U.S.A.>
<at/for> {S} <Inc./Ltd./Jr./Ave./St./Co./et al.>
<and {W}, /{W}, {W}, >etc.
<in/by/for/to> <{N}/19{N}/${N}.99/{N}%/plan B/vitamin C/{W}.com/`{W}`/**{W}**>.
""".splitlines()
_CODE = """\
{W} = {W}.{W}({W}, {N})
<def/function> {W}({W})<:/ {>
<import/return/from> {W}
<if/while> <({W} == {N}) {/not {W}:>
for {W} in {W}:
print("{w}")
<const/let/int> {W} = {N};
}
# {w}
<pip/npm> install {W}
"{W}": "{w}",
""".splitlines()
_SAID = "<said/asked/replied/shouted/whispered/cried/added/wrote/called/wondered>"
_USUAL_OPENING = re.compile(r"(The|It|He|She|We|I|They|Then|This|That|But|You|There|What|In|If) ")


@dataclass
class Writer:
    """`plain` sentences hold no quotation or abbreviation; `written` ones are as they came."""

    plain: list[str]
    written: list[str]

    def __post_init__(self) -> None:
        self.surnames = people.census("dist.all.last")[:3000]
        self.openers = list(filter(_USUAL_OPENING.match, self.plain))

    def block(self, chance: random.Random) -> Example:
        if chance.random() < 0.55:
            found = [one for _ in range(chance.randint(1, 3)) for one in self.prose(chance)]
            example = paragraph(found, chance.choice([" "] * 6 + ["  ", "\n"]))
            return wrapped(example, chance) if chance.random() < 0.15 else example
        layouts = [self.items] * 5 + [self.heading, self.heading, self.table, self.code]
        lines = [
            line for _ in range(chance.randint(1, 2)) for line in chance.choice(layouts)(chance)
        ]
        text, spans = "", []
        for line in lines:
            one = paragraph(line)
            spans += [(start + len(text), end + len(text), SENTENCE) for start, end, _ in one.spans]
            text += one.text + chance.choice(["\n", "\n", "\n", "\n  "])
        return Example(text, spans)

    def prose(self, chance: random.Random) -> list[str]:
        roll, sentence = chance.random(), chance.choice(self.plain)
        if roll < 0.35:
            return [chance.choice(self.written)]
        if roll < 0.6:
            words = sentence[:-1].split()
            words.insert(chance.randint(0, len(words)), self.fill(chance.choice(_WITHIN), chance))
            text = re.sub(r"^(with|for|to|by) (?=[A-Z])", "", " ".join(words))
            return [text[0].upper() + text[1:] + sentence[-1] * (not text.endswith("."))]
        if roll < 0.68:
            ending = self.fill(chance.choice(_AT_THE_END), chance)
            return [f"{sentence[:-1]} {ending}", chance.choice(self.openers)]
        if roll < 0.85:
            return self.speech(chance)
        return [choose("<{}/{}/{}/({})/**{}**/*{}*/{} 😊/{}[1]>", chance).format(sentence)]

    def speech(self, chance: random.Random) -> list[str]:
        left, right = chance.choice(['""', '""', '""', "“”", "“”", "''", "‘’"])
        one, other = (chance.choice(self.plain) for _ in range(2))
        if chance.random() < 0.4:
            one = self.words(chance).capitalize() + chance.choice("?!")
        who = self.fill("<he/she/they/I/the {W}/{S}/{S}>", chance)
        said = choose(_SAID, chance)
        tag = f"{who} {said}" if chance.random() < 0.75 else f"{said} {who}"
        spoken, reply = left + re.sub(r"\.$", ",", one) + right, left + other + right
        return chance.choice([
            [f"{spoken} {tag}."], [f"{spoken} {tag}."], [f"{spoken} {tag}.", reply],
            [f"{spoken} {tag} {self.words(chance)}."], [f"{who.capitalize()} {said}, {reply}"],
            [left + one + right, reply], [left + one, other + right],
        ])  # fmt: skip

    def items(self, chance: random.Random) -> list[list[str]]:
        marker = chance.choice(
            [
                "- ",
                "- ",
                "* ",
                "• ",
                "{n}. ",
                "{n}. ",
                "{n}. ",
                "{n}) ",
                "{a}. ",
                "({a}) ",
                "- [ ] ",
                "Step {n}: ",
                "> ",
            ]
        )
        label = chance.choice(["", "", "", "**{}**: ", "**{}:** ", "{}: ", "**{}** - "])
        short, lower, first = (
            chance.random() < 0.4,
            chance.random() < 0.3,
            chance.choice([1, 1, 1, 2, 4, 9]),
        )
        lines = [[chance.choice(self.plain)[:-1] + ":"]] * (chance.random() < 0.5)
        for n in range(first, first + chance.randint(1, 4)):
            line = (
                [self.words(chance)]
                if short
                else self.prose(chance) + [chance.choice(self.plain)] * (chance.random() < 0.3)
            )
            line[0] = line[0].capitalize() if short and not lower else line[0]
            lead = marker.format(n=n, a=chr(96 + n)) + label.format(self.words(chance).title())
            lines.append([lead + line[0], *line[1:]])
        if marker[0] == "{" and not short and chance.random() < 0.15:
            lines = [[one for line in lines for one in line]]  # run together on one line
        return lines + [self.prose(chance)] * (chance.random() < 0.25)

    def heading(self, chance: random.Random) -> list[list[str]]:
        title = chance.choice([str.title, str.capitalize])(self.words(chance))
        form = "<# T/## T/### T/### {N}. T/## Step {N}: T/**T**/**T:**/**{N}. T**/T:/{N}.{N} T/--->"
        return [[self.fill(form, chance).replace("T", title)], self.prose(chance)]

    def table(self, chance: random.Random) -> list[list[str]]:
        columns = chance.randint(2, 4)
        rows = [self.fill("| <{w}/{N}/{S}> " * columns + "|", chance) for _ in range(3)]
        rule = chance.choice(["| --- ", "|------", "|:---:"]) * columns + "|"
        return [[row] for row in (rows[0], rule, *rows[1:])]

    def code(self, chance: random.Random) -> list[list[str]]:
        lines = [self.fill(line, chance) for line in chance.choices(_CODE, k=chance.randint(1, 4))]
        lines = [choose("```<python/bash/js/json/>", chance), *lines, "```"]
        return [[line] for line in lines[chance.random() < 0.3 :]]

    def words(self, chance: random.Random) -> str:
        found = re.findall(r"\b[a-z]+\b(?!')", chance.choice(self.plain).lower())
        return " ".join(found[-chance.randint(1, 4) :]) or "ok"

    def fill(self, pattern: str, chance: random.Random) -> str:
        slots = {
            "S": lambda: chance.choice(self.surnames),
            "N": lambda: str(chance.randint(1, chance.choice([9, 12, 99]))),
            "W": lambda: self.words(chance).split()[-1],
            "w": lambda: self.words(chance),
        }
        return re.sub(r"\{(\w)\}", lambda found: slots[found[1]](), choose(pattern, chance))


def wrapped(example: Example, chance: random.Random) -> Example:
    """Hard-wrapped, as e-mail is. Only spaces change, so the spans stay."""
    width, text = chance.choice([12, 30, 50, 72]), example.text
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    broken = "\n".join(lines)
    return example._replace(text=broken) if len(broken) == len(text) else example
