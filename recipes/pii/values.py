"""Makes up the values in generated documents: private ones, and others that look like them."""

import base64
import random
import re
import string
import tomllib
import unicodedata
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import choice, choices, randint

import wordfreq
from faker import Faker
from faker.config import AVAILABLE_LOCALES

from recipes.pii.marks import bare, chance, mark
from recipes.tagging import people
from tagstream.files import read_lines

TEXT = Path(__file__).with_name("text")
LANGUAGES = {
    language: {key: value.split() for key, value in about.items()}
    for language, about in tomllib.loads((TEXT / "languages.toml").read_text("utf-8")).items()
}
HOME_LOCALES = {locale for about in LANGUAGES.values() for locale in about["locales"]}
OTHER_LOCALES = sorted(set(AVAILABLE_LOCALES) - HOME_LOCALES - {"fr_QC", "la", "tw_GH"})
UPPER, LOWER, DIGITS = string.ascii_uppercase, string.ascii_lowercase, string.digits
_SYMBOLS = {"#": DIGITS, "%": DIGITS[1:], "?": UPPER, "^": UPPER + DIGITS, "~": "0123456789abcdef"}
_NUMBER_WORDS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_MISHEARD = {"zero": "oh", "two": "to", "four": "for", "eight": "ate", "one": "won"}
_TENS = "ten eleven twelve fifteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"


def pick(options: str) -> str:
    return choice(_split(options))


@cache
def _split(options: str) -> list[str]:
    return options.split("|")


def like(layouts: str) -> str:
    """One of the layouts, with its symbols filled in."""
    return "".join(choice(_SYMBOLS[c]) if c in _SYMBOLS else c for c in pick(layouts))


def run(alphabet: str, least: int, most: int) -> str:
    return "".join(choices(alphabet, k=randint(least, most)))


def other_digits(text: str) -> str:
    return re.sub(r"(?<=\d)\d", lambda _: choice(DIGITS), text)


@cache
def _faker(locale: str) -> Faker:
    faker = Faker(locale, use_weighting=False)
    faker.seed_instance(0)
    for provider in faker.providers:
        if isinstance(getattr(provider, "cities", None), list):
            provider.cities = sorted(provider.cities)  # Italy's come in the order of a set
    return faker


@cache
def _pool(locale: str, method: str) -> list[str]:
    """Faker is slow, so its values are drawn once."""
    size = 2000 if locale == "en_US" else 500 if locale in HOME_LOCALES else 40
    make = getattr(_faker(locale), method, None) or getattr(_faker("en_US"), method)
    return [str(make()) for _ in range(size)]


@cache
def vocabulary(language: str) -> list[str]:
    return [word for word in wordfreq.top_n_list(language, 30_000) if word.isalpha()]


class Values:
    """Each public method is a maker, which templates and `fields.toml` call by name."""

    def __init__(
        self, data: Path, phones: dict[str, list[tuple[str, str]]], things: list[str],
        identifiers: list[str], ordinary: set[str],
    ) -> None:  # fmt: skip
        self.inventor = people.Inventor(data / "text/open/en", ordinary)
        self.phones, self.regions = phones, list(phones)
        self.things, self.identifiers, self.ordinary = things, identifiers, ordinary
        self.plain_words = [word for word in vocabulary("en")[100:] if word in ordinary]
        names = {*people.census("dist.all.last")[:8000], *people.census("dist.female.first")}
        self.wordlike = sorted(name for name in names if name.lower() in ordinary and len(name) > 2)
        rows = [
            line.split("\t") for line in read_lines(data / "text/open/zh/names/surnames.tsv.gz")
        ]
        self.chinese_surnames = [row[0] for row in rows]
        old = read_lines(data / "text/open/zh/names/historical-full-names.txt.gz")
        self.chinese_given = [name[1:] for name in old if len(name) == 3]
        self.language = "en"

    def _locale(self, abroad: float = 0.2) -> str:
        if not chance(abroad):
            return choice(LANGUAGES[self.language]["locales"])
        return choice(
            LANGUAGES[choice(list(LANGUAGES))]["locales"] if chance(0.6) else OTHER_LOCALES
        )

    def _fake(self, method: str, abroad: float = 0.2) -> str:
        return choice(_pool(self._locale(abroad), method))

    # People

    def _given(self) -> str:
        if self.language == "zh":
            modern = choice(_pool("zh_CN", "first_name"))
            small = "小" + modern[-1]
            return choice(
                [modern, modern, choice(self.chinese_given), small, modern[-1] + small[-1]]
            )
        return self._name_part("first_name", self.inventor.given)

    def _family(self) -> str:
        if self.language == "zh":
            return self._fake("last_name", 0) if chance(0.8) else choice(self.chinese_surnames)
        return self._name_part("last_name", self.inventor.family)

    def _name_part(self, method: str, lists: list[list[str]]) -> str:
        if chance(0.04):
            return choice(self.wordlike)
        return self._fake(method, 0.1) if chance(0.45) else self.inventor.word(lists, random)

    def _cased(self, name: str) -> str:
        return name.upper() if chance(0.04) else name.lower() if chance(0.04) else name

    def given(self) -> str:
        return mark("PERSON", self._cased(self._given()))

    def family(self) -> str:
        return mark("PERSON", self._cased(self._family()))

    def name(self) -> str:
        if self.language == "zh":
            return mark("PERSON", self._family() + " " * chance(0.04) + self._given())
        if chance(0.02):
            return mark("PERSON", choice(_pool(pick("zh_CN|ja_JP|ko_KR|ru_RU"), "name")))
        given, family = self._given(), self._family()
        middles = ["", choice(UPPER) + ".", choice(UPPER), self._given(), choice(people.PARTICLES)]
        middle = choices(middles, [76, 7, 2, 9, 6])[0]
        if self.language in ("es", "pt") and chance(0.4):
            middle = self._family()
        given = given[0] + "." if chance(0.04) else given
        family = family[0] + "." if chance(0.03) else family.upper() if chance(0.02) else family
        return mark("PERSON", self._cased(" ".join(filter(None, [given, middle, family]))))

    def inverted(self) -> str:
        name = f"{self._family()}, {self._given()}{like('|| ?| ?.')}"
        return mark("PERSON", name.upper() if chance(0.5) else name)

    def filename(self) -> str:
        return self.given() + pick("_|-|.|") + self.family()

    def title(self) -> str:
        return choice(LANGUAGES[self.language]["titles"])

    def _login(self) -> str:
        given, family = (
            unicodedata.normalize("NFKD", part).encode("ascii", "ignore").decode().replace(" ", "")
            or self.inventor.word(self.inventor.given, random)
            for part in (self._given(), self._family())
        )
        joint, number = pick("||.|_|_|-"), like("||##|##|#|###|19##|_##|_####")
        login = choice([
            given + joint + family + number, given[0] + family + number, family + given + number,
            given + like("##|_###|####|_##"), given + family[0] + number,
            self.Word() + joint + self.Word() + like("##|#|###|_##"),
        ])  # fmt: skip
        return login.lower() if chance(0.8) else login

    def user(self) -> str:
        return mark("USERNAME", self._login())

    def handle(self) -> str:
        return mark("USERNAME", "@" + self._login())

    def email(self) -> str:
        host = (
            pick("gmail|yahoo|example|outlook|hotmail|mail.example") if chance(0.6) else self.word()
        )
        login, ending = self._login(), pick("com|com|org|net|de|co.uk|fr|info|email|online")
        if chance(0.7):
            return mark("EMAIL", f"{login}@{host}.{ending}")
        if chance(0.15):
            return mark(
                "EMAIL", f"{self._given().lower()}@{pick('localhost|work|home|corp|gmail')}"
            )
        login = self._given().lower() if chance(0.4) else login
        at, dot = choice([
            (" at ", " dot "), (" at ", " dot "), (" [at] ", " [dot] "), ("(at)", "."),
            (" @ ", "."),
            (" @", "."), ("[at]", "[dot]"), (" (at) ", " (dot) "), (" at ", "."), (" AT ", " DOT "),
        ])  # fmt: skip
        if (at, dot) == (" at ", ".") and "." not in login:
            host = pick("gmail|yahoo|hotmail|outlook")
        login = login.replace(".", dot) if dot == " dot " else login
        return mark("EMAIL", login + at + f"{host}.{ending}".replace(".", dot))

    # Addresses

    def _address(self, text: str) -> str:
        text = other_digits(text).strip()
        return mark(
            "ADDRESS", text.upper() if chance(0.05) else text.lower() if chance(0.04) else text
        )

    def _street(self) -> str:
        if self.language != "en" or chance(0.55):
            return self._fake("street_address", 0.3).replace("\n", pick(", | "))
        name = choice(
            [self.Word(), self._family(), self.place(), like("%th|%#th|2nd|1st|3rd|Main")]
        )
        kind = pick(
            "Street|St|St.|Avenue|Ave|Road|Rd|Lane|Ln|Drive|Dr|Blvd|Way|Court|Place|Terrace"
        )
        street = (
            f"{like('%|%#|%##|%##|%###|%####|%#?')} {pick('|||||N |West |E. |South ')}{name} {kind}"
        )
        return street + pick(", | ") + bare(self.flat()) if chance(0.3) else street

    def street(self) -> str:
        return self._address(self._street())

    def address(self) -> str:
        if chance(0.55) or self.language == "zh":
            whole = self._fake("address", 0.3)
            if self.language == "zh" and chance(0.7):
                whole = re.sub(r" \d{6}$", "", whole)
                whole = re.sub("[a-zA-Z]座", like("%#号|%##号%栋%0%室|%号院%号楼|%#弄%号"), whole)
        else:
            town = self.place() if chance(0.5) else self._fake("city")
            code, state = bare(self.postcode()), choice(_pool("en_US", pick("state_abbr|state")))
            ends = [town, f"{town}, {state} {code}", f"{town} {code}", f"{code} {town}"]
            ends += [f"{town}, {state}, {code}", f"{town}, {code}", f"{town}, {state}"]
            ends.append(f"{town}\n{self._fake('country', 0)} {code}")
            flat = pick(" |, |\n") + bare(self.flat()) if chance(0.15) else ""
            whole = f"{self._street()}{flat}\n{choice(ends)}"
        if chance(0.15):
            whole += "\n" + (
                self._fake("country", 0) if chance(0.7) else pick("USA|UK|United States")
            )
        return self._address(whole.replace("\n", pick(", |, |, |, |\n|\n| ")))

    def flat(self) -> str:
        kind = pick("Apt |Apt. |Suite |Unit |Flat |#|Apartment |Floor |PO Box |P.O. Box |Ste ")
        return mark("ADDRESS", kind + like("%|%#|%##|%?|%#?"))

    def house(self) -> str:
        return mark("ADDRESS", like("%#|%##|%###|####"))

    def postcode(self) -> str:
        return self._address(self._fake("postcode"))

    # Numbers

    def phone(self) -> str:
        region = choice(self.regions) if chance(0.55) else self._locale()[-2:]
        national, abroad = choice(self.phones.get(region) or self.phones["US"])
        number = choices(
            [national, abroad, other_digits(self._fake("phone_number")), like(_PHONES)],
            [55, 12, 20, 13],
        )[0]
        if chance(0.2):
            between = choices(["", " ", "-", ".", "_", "/", " - ", ",", ", ", "*", ";"], _JOINTS)[0]
            number = between.join(re.findall(r"\+?\d+", number))
        elif chance(0.02):
            number = " ".join(re.findall(r"\d", number))
        return mark(
            "PHONE", number + (like(" x##| ext. ###|, ext #| x###") if chance(0.03) else "")
        )

    def _spoken(self, count: int) -> str:
        words: list[str] = []
        is_misheard, has_tens = chance(0.4), chance(0.4)
        while len(words) < count:
            word = choice(_NUMBER_WORDS)
            if (is_misheard and chance(0.5)) or (word == "zero" and chance(0.5)):
                word = "too" if word == "two" and chance(0.5) else _MISHEARD.get(word, word)
            if has_tens and chance(0.25):
                word = choice([*_TENS.split(), "double", "triple", "hundred"])
            words.append(word)
        return pick(" | | | | | | |-|, |_").join(words)

    def spoken(self) -> str:
        return mark("PHONE", self._spoken(randint(7, 11)))

    def spokencard(self) -> str:
        return mark("CARD", self._spoken(16))

    def spokenzh(self) -> str:
        return mark("PHONE", pick("幺|一|零") + run("零〇幺一二三四五六七八九", 7, 10))

    def card(self) -> str:
        digits = choice(_pool("en_US", "credit_card_number"))
        if chance(0.5):
            digits = other_digits(digits) if chance(0.6) else like("%" + "#" * choice([15, 15, 18]))
        sizes = (4, 6, 5) if len(digits) in (14, 15) else (4, 4, 4, 4, 3)
        groups = [digits[sum(sizes[:i]) : sum(sizes[: i + 1])] for i in range(len(sizes))]
        between = pick("|||| | | |-|-") if chance(0.9) else pick(".|,|, |_|  | - |:| • |\n")
        return mark("CARD", between.join(filter(None, groups)))

    def lastfour(self) -> str:
        return mark("CARD", like("####"))

    def account(self) -> str:
        number = run(DIGITS, 7, 14) if chance(0.55) else like(_ACCOUNTS)
        return mark("ACCOUNT", self._fake("bban") if chance(0.12) else number)

    def iban(self) -> str:
        iban = self._fake("iban", 0.5)
        iban = other_digits(iban) if chance(0.8) else iban
        return mark("ACCOUNT", " ".join(re.findall(".{1,4}", iban)) if chance(0.45) else iban)

    def swift(self) -> str:
        return mark("ACCOUNT", self._fake("swift"))

    def wallet(self) -> str:
        old = pick("1|3") + run(UPPER + LOWER + DIGITS, 30, 33)
        return mark(
            "ACCOUNT", choice([old, like("0x" + "~" * 40), "bc1" + run(LOWER + DIGITS, 39, 39)])
        )

    def national(self) -> str:
        number = other_digits(self._fake("ssn", 0.4)) if chance(0.65) else like(_NATIONAL)
        return mark("ID", number)

    def ssn(self) -> str:
        return mark("ID", like("###-##-####"))

    def _serial(self, prefixes: str) -> str:
        roll = random.random()
        if roll < 0.25:
            return run(DIGITS, 5, 12)
        if roll < 0.6:
            front = pick(prefixes) if chance(0.5) else run(UPPER, 1, 3)
            return front + like("||-|-|-20##-|_") + run(DIGITS, 4, 9) + like("|||||?|-?|-##")
        groups = (
            run(choice([DIGITS, DIGITS, UPPER + DIGITS, UPPER]), 2, 5) for _ in range(randint(1, 3))
        )
        return pick("-|-|-|| |/|.").join([*groups, run(DIGITS, 3, 5)])

    def id(self) -> str:
        if chance(0.12):
            return mark("ID", self._fake(pick("passport_number|passport_number|vin")))
        return mark("ID", self._serial("EMP|MRN|CUST|ID|PAT|POL|DL|MBR|STU|LIC|INS|USR|HP|P|C|E"))

    def plate(self) -> str:
        return mark("ID", self._fake("license_plate"))

    def mac(self) -> str:
        address = like(":".join(["~~"] * 6)).replace(":", pick(":|:|-"))
        return mark("ID", address.upper() if chance(0.5) else address)

    def ip(self) -> str:
        if chance(0.2):
            return mark("IP", choice(_pool("en_US", "ipv6")))
        return mark("IP", ".".join(str(randint(1, choice([254, 254, 99]))) for _ in range(4)))

    def _date(self, year: int) -> str:
        month, day = randint(1, 12), randint(1, 28)
        name = LANGUAGES[self.language]["months"][month - 1]
        th = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd"}.get(day, "th")
        s = pick("/|/|-|.")
        figures = [f"{year}-{month:02}-{day:02}"] * 3 + [
            f"{month:02}{s}{day:02}{s}{year}", f"{day:02}{s}{month:02}{s}{year}",
            f"{day:02}{s}{month:02}{s}{year}", f"{month}/{day}/{year}",
            f"{year}{s}{month:02}{s}{day:02}",
            f"{day:02}{s}{month:02}{s}{year % 100:02}", f"{year}{month:02}{day:02}",
        ]  # fmt: skip
        spelt = {
            "en": [
                f"{name} {day}, {year}", f"{name} {day}, {year}", f"{day} {name} {year}",
                f"{name[:3]} {day}, {year}", f"{day}{th} {pick('|of ')}{name} {year}",
                f"{name} {day}{th}, {year}", f"{day:02}-{name[:3]}-{year}",
                f"{day} {name[:3]} {year}",
                f"{name} {day}{pick('|' + th)}",
            ],
            "de": [f"{day}. {name} {year}"],
            "es": [f"{day} de {name} de {year}"],
            "pt": [f"{day} de {name} de {year}"],
            "zh": [f"{year}年{month}月{day}日"],
        }.get(self.language, [f"{day} {name} {year}"])  # fmt: skip
        return choice(figures if chance(0.6) else spelt)

    def born(self) -> str:
        return mark(
            "BIRTH_DATE", self._date(randint(1930, 2005) if chance(0.85) else randint(1905, 2026))
        )

    # Secrets

    def password(self) -> str:
        word = choice([self.word(), self.Word(), self.Word() + self.Word(), self._given()])
        leet = word.translate(str.maketrans("aeios", pick("@310$|43105|a3i0s|@eio$")))
        return mark("SECRET", choice([
            choice(_pool("en_US", "password")), run(UPPER + LOWER + DIGITS + "!@#$%^&*_+", 8, 18),
            run(UPPER + LOWER + DIGITS, 8, 16),
            word + like("#|##|123|20##|###") + pick("||!|!|$|@"),
            leet + like("|!|##|#!|123!"), word + pick("@|#|_|!|$") + like("##|20##|###"),
            pick("-|_|").join(self.word() for _ in range(randint(2, 4))) + like("|#|-##"),
        ]))  # fmt: skip

    def key(self) -> str:
        alphabet = choice(
            [UPPER + LOWER + DIGITS] * 3 + [_SYMBOLS["~"], LOWER + DIGITS, UPPER + DIGITS]
        )
        body = run(alphabet + pick("|||-_|+/") * (len(alphabet) > 60), 14, 48)
        if chance(0.1):
            body = base64.b64encode(random.randbytes(randint(12, 40))).decode()
        elif chance(0.08):
            body = choice([self._uuid(), like("^^^^-^^^^-^^^^-^^^^"), like("abc123~~~~?##")])
        front = pick("sk|pk|key|api|tok|sk_live|sk_test|sk-proj|pat|secret|" + run(LOWER, 2, 4))
        return mark("SECRET", front + pick("_|-|_|.") + body if chance(0.35) else body)

    def pin(self) -> str:
        return mark("SECRET", like("###|###|####|####|######"))

    # What is not private

    def word(self) -> str:
        words = self.plain_words if self.language == "en" else vocabulary(self.language)
        return words[int(len(words) * random.random() ** 2.5)]

    def Word(self) -> str:
        return self.word().title()

    def words(self) -> str:
        words = " ".join(self.word() for _ in range(choice([1, 1, 2, 2, 3])))
        return choice([words, words.title(), words.capitalize(), words.title(), words.upper()])

    def eponym(self) -> str:
        return self.inventor.word(self.inventor.family, random)

    def org(self) -> str:
        if chance(0.3):
            return choice(self.things)
        ending = pick(
            "Inc.|LLC|Ltd|Bank|Group|Hospital|University|Insurance|& Co.|Corp|Capital|GmbH"
        )
        return choice([self._fake("company"), f"{choice([self.Word(), self.eponym()])} {ending}"])

    def place(self) -> str:
        if self.language != "zh" and chance(0.4):
            return choice(choice(people.places()))
        return self._fake(pick("city|city|country"), 0.1)

    def job(self) -> str:
        return self._fake("job", 0)

    def year(self) -> str:
        return str(randint(1950, 2030))

    def time(self) -> str:
        return f"{randint(0, 23):02}:{randint(0, 59):02}" + like("|:3#|:1#| PM|:0#.###")

    def date(self) -> str:
        date = self._date(randint(2008, 2030) if chance(0.8) else randint(1900, 2008))
        return date + pick(" |T| ") + self.time() if date[-1].isdigit() and chance(0.2) else date

    def small(self) -> str:
        return str(int(10 ** (2.2 * random.random())))

    def number(self) -> str:
        value = int(10 ** (random.random() * choice([3, 5, 7, 10])))
        power = 2 ** choice([randint(8, 40), 31, 32, 63, 64]) - randint(0, 1)
        return str(choice([
            value, value, value, f"{value:,}", round(value, -len(str(value)) + 2), power,
            round(random.uniform(-180, 180), randint(1, 12)), like("17########"),
            like("16###########|1#########|0.##########|%#.##|1000000007|123456789"),
        ]))  # fmt: skip

    def money(self) -> str:
        amount = f"{int(10 ** (1 + 8 * random.random() ** 2)):,}" + like("||.##|.00")
        if chance(0.3):
            amount = (
                amount.translate(str.maketrans(",.", pick(".,| ,")))
                if chance(0.6)
                else amount.replace(",", "")
            )
        return pick("${}|${}|€{}|£{}|{} €|{} EUR|USD {}|{} dollars|¥{}").format(amount)

    def figure(self) -> str:
        return like(_FIGURES)

    def series(self) -> str:
        step, count = choice([1, 1, 5, 10, 50, 100]), randint(3, 9)
        first = randint(1, choice([9, 99, 999, 2030]))
        values = [step * (first + i * randint(1, 3)) for i in range(count)]
        if chance(0.5):
            values = (
                sorted(values) if chance(0.6) else [2 ** (first % 12 + i) for i in range(count)]
            )
        return pick(" | |, |,|; ").join(map(str, values))

    def code(self) -> str:
        return self._serial("ORD|INV|PO|SKU|TXN|REF|TKT|REQ|JIRA|ISO|RFC|CVE|KB|ERR|1Z|v")

    def identifier(self) -> str:
        name = choice(self.identifiers)
        if chance(0.65):
            return name
        more = [choice(self.identifiers) for _ in range(randint(1, 3))]
        return choice([
            ".".join([name, *more]), "/" + "/".join([pick("usr|var|etc|opt|tmp|api"), name, *more]),
            name + like("-%|_%#|-~~~~~|%|-0%|.py|.log|.so.%"), f"https://{self.word()}.com/{name}",
        ])  # fmt: skip

    def _uuid(self) -> str:
        return str(uuid.UUID(int=random.getrandbits(128), version=4))

    def digest(self) -> str:
        value = self._uuid() if chance(0.5) else like("~" * choice([7, 8, 12, 16, 24, 32, 40, 64]))
        return value.upper() if chance(0.1) else value

    def notip(self) -> str:
        return like("127.0.0.1|0.0.0.0|255.255.255.0|%.#.#.#|%.#.##.#|1##.0.####.##|%.#.#")

    def blank(self) -> str:
        name = pick("password|api_key|token|username|name|secret|email|value")
        return pick(
            "|null|None|N/A|string|required|true|********|________"
            "|[REDACTED]|TEXT|str|unknown|root|admin|"
            f"<{name}>|${{{name.upper()}}}|YOUR_{name.upper()}|your_{name}|{name}|your-{name}-here|"
            f"[{name.title()}]|[PERSON_1]|[EMAIL_2]|{{{{{name}}}}}|self.{name}|os.environ|xxxx"
        )

    def maker(self, name: str) -> Callable[[], str]:
        return getattr(self, name)


_JOINTS = [30, 20, 20, 12, 5, 3, 3, 2, 2, 1, 1]
_PHONES = (
    "%##-###-####|(%##) ###-####|%##.###.####|%#########|555-####"
    "|%##-####|1-800-###-####|%## ### ####"
    "|(%##)###-####|+1-%##-###-####|001-%##-###-####"
    "|00%# ## #### ####|+%# (0)## #### ####|1%#########"
    "|+%#-%###-######|(+%#) ### ### ###|%## #######|0%########"
    "|0%#########|%##/###-####|+1.%#########"
)
_ACCOUNTS = (
    "##-##-##|####-####-####|###-######-#|#### #### ##|ACC-########|?###########|###-###-###"
    "|##-####-#######-##|????##############|######-########|ACCT#######|0#########"
)
_NATIONAL = (
    "###-##-####|###-##-####|### ## ####|#########|##-#######|?? ## ## ## ?|??######?|### ### ####"
    "|#### #### ####|?????####?|########?|###.###.###-##|# ## ## ## ### ### ##|??????##?##?###?"
    "|## ### ### ###|###-###-###|##.###.###-#|9##-7#-####|XXX-XX-####|######-####|756.####.####.##"
)
_FIGURES = (
    "19##-20##|201# 202#|201#-202#-202#|% %#0 000|%#.###.###|#.##############|%00-%000|1#:30-1#:45"
    "|%#.#%|%.#.#|17########|17###########|202#0%1#1#3#4#|978-#-##-######-#|+#.##|1 2 3 4 5|%,###"
    "|%0 %0 %0 %0 %0|0%/0%/202#-0%/1#/202#|0%.00-1#.00|%,###,###"
    "|%,###,###,###|%##,###,###|%_000_000"
    "|%##_###_###|%'###'###|202#_0%_1#|202#0%1#_1#3#4#|0#:2#:1#,###"
    "|%#.####,1##.####|%###*%###|%00,%#00"
    "|#,#,#,#,#,#,#,#,#,#,#,#|%,000, %,000, %,000|%## ### ### €"
    "|$%#########|%######.##|~~~~~~~~~~~~~~"
    "|%/%|%x%|%#-%#|%e-0%|0x~~~~~~~~|%,##,##,##,###|%,%00,%0#,%###,#|202#,202#,202#,202#"
)
