"""Sentences, forms, tables, data files and logs around made-up values."""

import re
import tomllib
from collections.abc import Callable
from random import choice, choices, randint

from recipes.pii.marks import MARKED, chance
from recipes.pii.values import LANGUAGES, TEXT, Values, like, pick

FIELDS = tomllib.loads((TEXT / "fields.toml").read_text("utf-8"))
_MAKERS, _WEIGHTS = list(FIELDS), [field.pop("weight") for field in FIELDS.values()]
_CUES = {
    maker: {language: cues.split(", ") for language, cues in field.items()}
    for maker, field in FIELDS.items()
}
#: Values that are private by their look, whatever stands around them.
_EVIDENT = "name|name|name|address|address|street|phone|phone|phone|email|card|iban|ssn|handle"
_CHOICE, _SLOT = re.compile(r"\{([^{}]*)\}"), re.compile(r"<(\w+)>")
_BLANK = re.compile(r"%[-#\d.]*[a-z]|\{[^{}]*\}")
_SHARES = {"en": 64, "de": 6, "fr": 6, "es": 5, "pt": 4, "it": 5, "nl": 5, "zh": 5}
Record = list[tuple[str, str]]


def read_templates(name: str) -> list[str]:
    lines = (TEXT / f"{name}.txt").read_text("utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if not line.startswith("# ")]


class Writer:
    """`prose` holds real sentences by language, and `messages` what real programs print."""

    def __init__(self, values: Values, prose: dict[str, list[str]], messages: list[str]) -> None:
        self.values, self.prose, self.messages = values, prose, messages
        self.templates = {language: read_templates(language) for language in LANGUAGES}
        self.more: dict[str, Callable[[], str]] = {}  # makers beside those of `values`
        self.genres: dict[Callable[[], str], float] = {
            self.passage: 34, self.form: 14, self.data: 14, self.table: 7, self.log: 10,
            self.grafted: 14, self.alone: 5, self.numbers: 2,
        }  # fmt: skip
        self._maker = "name"

    def document(self) -> str:
        self.values.language = choices(list(_SHARES), list(_SHARES.values()))[0]
        genres = choices(list(self.genres), list(self.genres.values()), k=choice([1, 1, 1, 2]))
        text = pick("\n\n|\n| ").join(genre() for genre in genres)
        return text.lower() if chance(0.04) else text.upper() if chance(0.01) else text

    def sentence(self) -> str:
        return choice(self.prose[self.values.language])

    def cue(self, maker: str | None = None) -> str:
        self._maker = maker or choices(_MAKERS, _WEIGHTS)[0]
        cues = _CUES[self._maker]
        return choice(cues["en"] if chance(0.1) else cues.get(self.values.language, cues["en"]))

    def value(self) -> str:
        if self._maker == "name" and chance(0.1):
            return self.values.inverted() if chance(0.5) else self.fill("<title> <name>")
        return self.values.maker(self._maker)()

    def fill(self, template: str) -> str:
        changes = 1
        while changes:
            template, changes = _CHOICE.subn(lambda found: choice(found[1].split("|")), template)
        return _SLOT.sub(self._make, template).replace("  ", " ").strip(" ")

    def _make(self, slot: re.Match[str]) -> str:
        name = slot[1]
        return (self.more.get(name) or getattr(self, name, None) or self.values.maker(name))()

    def template(self) -> str:
        templates = self.templates[self.values.language]
        general = 9 if self.values.language == "en" else 3  # the first ones suit any field
        return self.fill(choice(templates[:general] if chance(0.3) else templates))

    def passage(self) -> str:
        parts = (self.template() if chance(0.7) else self.sentence() for _ in range(randint(1, 4)))
        return pick(" | | |\n|\n\n").join(parts)

    def grafted(self) -> str:
        """A value in the middle of a real sentence, so that no template's words are needed."""
        text = self.sentence()
        masked = MARKED.sub(lambda found: "x" * len(found[0]), text)
        gaps = [found.start() for found in re.finditer("[ ，。]", masked)] or [len(text)]
        if chance(0.45):
            graft = self.fill("{|||at |to |via |from |(|, }<" + pick(_EVIDENT) + ">")
        elif self.values.language == "en":
            graft = self.fill(
                "{|my |with |the |(|, |under |using }<cue>{ | |: | is | of | #|, | as }<value>"
            )
        else:
            graft = self.fill("{|(}<cue>{ |: }<value>")
        at = choice(gaps)
        return f"{text[:at]} {graft}{')' if graft[0] == '(' else pick('||,')}{text[at:]}"

    def alone(self) -> str:
        """A cell of a data frame, or a short answer."""
        plain = "words|figure|date|money|digest|place|org|identifier|given|small"
        value = self.values.maker(pick(_EVIDENT if chance(0.6) else plain))
        if chance(0.25):
            return pick("\n|\n|, |; |\n- ").join(value() for _ in range(randint(2, 5)))
        frame = pick('@|@|@|@.|"@"|x="@", ok|(@)|<@>|%,@,%|a,@,b|- @|%# @|[@]|**@**|`@`|@ 1#:3#')
        return like(frame).replace("@", value())

    def record(self, least: int = 2, most: int = 7) -> Record:
        record = []
        for _ in range(randint(least, most)):
            if chance(0.07):  # under a name that says nothing
                record.append((self.values.word(), self.values.maker(pick(_EVIDENT))()))
            elif chance(0.04):
                record.append((pick("text|note|content|message|comment|body"), self.template()))
            else:
                record.append((self.cue(), self.value()))
        return record

    def form(self) -> str:
        line = pick(
            "K: V|K: V|K: V|K: V|**K:** V|- K: V|- **K**: V|* K: V"
            "|K - V|K:V|K\tV|K:\nV|K : V|K    V|"
            "%. K: V|K = V|K: [V]|K ..... V|K V|K：V"
        )
        line = "| K | V |" if chance(0.05) else line
        case = choice([str.title, str.title, str.capitalize, str.upper, str])
        lines = [_laid(like(line) if "%" in line else line, case(k), v) for k, v in self.record()]
        title = self.fill("{|||<Word> <Word>\n|**<Word> <Word> <Word>**\n\n|<org>\n|# <Word>\n\n}")
        return title + pick("\n|\n|\n|\n|\n\n|, |; | |. |  \n").join(lines)

    def _style(self) -> Callable[[str], str]:
        joint, case = choice([
            ("_", str.lower), ("_", str.lower), ("_", str.lower), ("", str.title), ("-", str.lower),
            ("_", str.upper), ("", str.lower), (" ", str.title), ("", None), ("", None),
        ])  # fmt: skip

        def styled(cue: str) -> str:
            words = re.findall(r"\w+", cue.replace("'", ""))
            if case is None:
                return words[0].lower() + "".join(map(str.title, words[1:]))
            return joint.join(map(case, words))

        return styled

    def data(self) -> str:
        style, thing = self._style(), self.values.word()
        record = [(style(k), v.replace("\n", pick(", |\n| "))) for k, v in self.record(1)]
        before, item, between, after = choice(_LAYOUTS)
        if between == "&":
            record = [(k, v.replace(" ", pick("+| "))) for k, v in record]
        items = (
            _laid(item.replace('"V"', "V") if _is_number(v) and chance(0.5) else item, k, v)
            for k, v in record
        )
        return before.replace("@", thing) + between.join(items) + after.replace("@", thing)

    def table(self) -> str:
        makers, style = choices(_MAKERS, _WEIGHTS, k=randint(2, 6)), self._style()
        header = [style(self.cue(maker)) for maker in makers]
        rows = [
            [self.values.maker(maker)().replace("\n", ", ") for maker in makers]
            for _ in range(randint(1, 4))
        ]
        if chance(0.25):
            rows = [
                ", ".join(v if _is_number(v) and chance(0.5) else f"'{v}'" for v in row)
                for row in rows
            ]
            values = pick(", |,\n").join(f"({row})" for row in rows)
            gap = pick(" |\n")
            return f"INSERT INTO {self.values.word()} ({', '.join(header)}){gap}VALUES {values};"
        if chance(0.3):
            rows = [header, ["---"] * len(header), *rows]
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)
        between, always = pick(",|,|,|;|\t|, "), chance(0.15)
        return "\n".join(
            between.join(f'"{v}"' if always or between[0] in v else v for v in row)
            for row in [header, *rows]
        )

    def _noise(self, _: object = None) -> str:
        if chance(0.3):
            return like(_NOISE)
        return self.values.maker(pick("identifier|identifier|number|number|small|digest|words"))()

    def log(self) -> str:
        self.values.language = "en"
        stamp, layout, lines = pick(STAMPS), pick(LOG_LINES), []
        for _ in range(randint(1, 4)):
            message = _BLANK.sub(self._noise, choice(self.messages))
            for _ in range(choice([0, 0, 1, 2, 4])):
                message += (
                    pick(" |, ") + self.values.identifier() + pick("=|=|: |:| ") + self._noise()
                )
            if chance(0.12):
                style = self._style()
                message += "".join(f" {style(k)}={v}" for k, v in self.record(1, 2))
            elif chance(0.08):
                message = self.template()
            parts = {
                "T": like(stamp), "L": pick("INFO|INFO|WARN|ERROR|DEBUG|Info|notice|FATAL|I|D|E|W"),
                "C": self.values.identifier(), "P": like("%##|%###|%####|%#######"),
                "H": self.values.word() + like("|-%#|%##|-?#-?#"), "N": self._noise(), "M": message,
            }  # fmt: skip
            lines.append("".join(parts.get(c, c) for c in layout))
        return "\n".join(lines)

    def numbers(self) -> str:
        cell = pick("0|#|%#|%##|0.####|#.##|-#.###|%###|~~|%#.#")
        between, width, edge = (
            pick(" | |, |,|\t|  "),
            randint(3, 16 if len(cell) < 3 else 7),
            pick("@|@|[@],"),
        )
        return "\n".join(
            edge.replace(
                "@", between.join(pick("0|1") if cell == "0" else like(cell) for _ in range(width))
            )
            for _ in range(randint(2, 5))
        )


def _laid(layout: str, key: str, value: str) -> str:
    return "".join(key if c == "K" else value if c == "V" else c for c in layout)


def _is_number(value: str) -> bool:
    return MARKED.sub(r"\2", value).isdigit()


# Before the fields, a field, between two, and after them. The tokenizer undoes escapes.
_LAYOUTS = [
    *[("{", '"K": "V"', ", ", "}"), ("{", '"K":"V"', ",", "}")] * 3,
    *[("{\n  ", '"K": "V"', ",\n  ", "\n}"), ("{", "'K': 'V'", ", ", "}")] * 2,
    ('{"@": [{', '"K": "V"', ", ", "}]}"),
    ('{"name": "get_@", "arguments": "{', '"K": "V"', ", ", '}"}'),
    ("{", '"K": ["V"]', ", ", "}"),
    ("[", '{"key": "K", "value": "V"}', ", ", "]"),
    ("const @ = { ", "K: 'V'", ", ", " };"),
    ("@:\n  ", "K: V", "\n  ", ""),
    ("- ", 'K: "V"', "\n  ", ""),
    ("<@>", "<K>V</K>", "", "</@>"),
    ("<@>\n  ", "<K>V</K>", "\n  ", "\n</@>"),
    ('<?xml version="1.0"?><root>', '<K type="str">V</K>', "", "</root>"),
    ("<@ ", 'K="V"', " ", "/>"),
    ("<table><tr>", "<th>K</th><td>V</td>", "</tr><tr>", "</tr></table>"),
    ("<ul>", "<li><b>K:</b> V</li>", "\n", "</ul>"),
    ("<form>", '<input name="K" value="V">', "\n", "</form>"),
    ("<div>", '<span class="K">V</span>', "", "</div>"),
    ("SELECT * FROM @ WHERE ", "K = 'V'", " AND ", ";"),
    ("DELETE FROM @ WHERE ", 'K="V"', " OR ", ""),
    ("UPDATE @ SET ", "K = 'V'", ", ", " WHERE id = 7;"),
    ("GET /@?", "K=V", "&", " HTTP/1.1"),
    ("https://example.com/api/@?", "K=V", "&", ""),
    ("", "K=V", "\n", ""),
    ("", "K=V", " ", ""),
    ("export ", 'K="V"', "\nexport ", ""),
    ("", 'K = "V"', "\n", ""),
    ("", "this.K = 'V';", "\n", ""),
    ("@(", 'K="V"', ", ", ")"),
    ("@ ", "--K V", " ", ""),
]
STAMPS = (
    "202#-0%-1# 1#:2#:3#,###|202#-0%-2#T0#:4#:5#.###Z|Jun 1# 0#:1#:2#|Dec  % 2#:0#:3#|"
    "1#/0%/0% 2#:1#:4#|0%-1# 1#:3#:0#.###|[Sun Mar 0% 0#:4#:4# 20##]|0#110% 2#3#1#|"
    "11######## 200#.0%.1#|[1#.3# 1#:4#:0#]|201#122#-2#:1#:2#:###|[%###.######]|"
    "1#/Oct/202#:1#:5#:3# +0000|200#-0%-0%-1#.4#.5#.######|17########.###"
)
LOG_LINES = (
    "T L C: M|T L [C] C: M|T H C[P]: M|T [L] M|T P P L C: M|T - L [C:C@P] - M|T, L  C  M|L M|"
    "L:C:M|T;C;P;M|T N H L M|P H C C P N M|T P L C [N N] M|M|T H kernel: M|T C - M|"
    "- T N T N L M"
)
_NOISE = (
    "0x~~~~~~~~|0x~~~~|0x~~~~~~~~~~~~~~~~|~~~~~~~~|%##################|-%##################|"
    "%#########|job_1############_####|task_%#########_####_m_######|blk_%###############|"
    "?##-?#-?#-?:?##-?##|%#.#KB|%##ms|%.#.####.#####|?????-%###|%#:%#:%#|[%#,%##]|(%###,%###)|"
    "%###/%###|0000:0#:0#.#|%#%#|??_?????|#.##e-0%|true|null|@~~~~~~~|node-%##|eth#|"
    "~~~~~~~~~~~~~~~~_%.#.####|%#######_%#########|127.0.0.1:%###|0.0.0.0|%####L"
)
