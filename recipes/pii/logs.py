"""Logs of made-up systems, whose words, names and ids the network has never met."""

import re
from collections import Counter
from collections.abc import Callable
from random import choice, randint

from recipes.pii.documents import LOG_LINES, STAMPS, Writer, read_templates
from recipes.pii.marks import chance
from recipes.pii.values import LOWER, like, pick, run

_VERSIONS = (
    "%.#|%.#.#|#.%#.#-%|%.%#.#-%+deb1#u%|%:%.#.%#-%|%.#.%###.1####|%.#.#-%#.el%|202#0%1#-%|"
    "%.#.#rc%|%.#+dfsg-%.#|%.%#.#-%#-generic|1#.#.1####.%##|%.#.#.Final|%.#.#+git202#0%1#.~~~~~~~"
)
_SERIALS = (
    "1############_####|1############_####_0%_00####|202#0%1#1#3#_####_m_00####_#|%#_%#|%#.#|"
    "%##################|-%##################|%#########_####|%####|%#######|~~~~~~~~|%#-%###"
)
_FIGURES = "%|%#|%##|%###|%####|%######|%#######|-%|-%####|0|1############|%#########"
_AMOUNTS = "%#.# KB|%## ms|%.## GB|%#.###s|%##MHz|%####k|%#/%##|(%##, %###)|%###x%###|0#:3#|%#.#"
_DEVICES = "?%#-?#-?#|?##-?#-?~-?:?##-?##|??%|???-%###|?%##|???%?#|%?-%?#"


class Logs:
    def __init__(self, writer: Writer) -> None:
        self.writer, self.values, self.templates = writer, writer.values, read_templates("logs")
        self.messages = [re.sub(r"[{}<>|]|%\S*|\\n", "", text).split() for text in writer.messages]
        pieces = re.findall("[A-Z]?[a-z]{2,}", " ".join(self.values.identifiers))
        counts = Counter(map(str.lower, pieces))
        self.words = [
            word
            for word, count in counts.items()
            if word in self.values.ordinary
            for _ in range(round(count**0.5))
        ]
        self.jargon = [
            word for word in counts if word not in self.values.ordinary and len(word) < 5
        ]
        makers: dict[str, Callable[[], str]] = {
            "w": self.word, "x": self.coined, "v": self.value, "Class": self.camel,
            "W": lambda: self.word().title(),
            "X": lambda: choice([self.coined, self.word])().upper(),
            "n": lambda: like(_FIGURES), "version": lambda: like(_VERSIONS),
            "port": lambda: like("80|443|%###|%####"),
        }  # fmt: skip
        for name in ("said", "pairs", "call", "dotted", "serial", "hex", "package", "path", "host"):
            makers[name] = getattr(self, name)
        writer.more |= makers | {"joined": self.joined}

    def word(self) -> str:
        return choice(self.words) if chance(0.8) else self.values.word()

    def coined(self) -> str:
        """A name as programmers make them: cut short, run together, or without its vowels."""
        word = self.word()
        stem = choice([
            choice(self.jargon), choice(self.jargon), run(LOWER, 2, 4), word[: randint(3, 4)], word,
            word[0] + re.sub("[aeiou]", "", word[1:])[:4], word + self.word(),
        ])  # fmt: skip
        return (
            pick("|||||||lib|k|x|py|sys|net")
            + stem
            + like("||||||d|d|ctl|fs|mgr|er|%|32|_?").lower()
        )

    def _piece(self) -> str:
        return self.coined() if chance(0.3) else self.word()

    def camel(self) -> str:
        front = run(LOWER, 2, 3).upper() * chance(0.2)
        return front + "".join(self._piece().title() for _ in range(randint(1, 4)))

    def call(self) -> str:
        if chance(0.35):
            return "_".join(self._piece() for _ in range(randint(2, 4)))
        return pick("get|set|on|m|is|" + self.word()) + self.camel()

    def joined(self) -> str:
        """A file's or a device's name."""
        makers = [self.camel, self._piece, lambda: self.coined().upper(), lambda: like("?%|%|20##")]
        return pick("_|_|-").join(choice(makers)() for _ in range(randint(2, 5)))

    def dotted(self) -> str:
        names = [
            pick("com|org|io|java|android|net"),
            *(self._piece() for _ in range(randint(1, 4))),
        ]
        return ".".join(names + [self.camel()] * chance(0.6))

    def hex(self) -> str:
        digits = ("0" * choice([0, 0, 2, 4]) + like("~" * 16))[
            : choice([2, 4, 7, 8, 8, 8, 12, 15, 16])
        ]
        return pick("0x|0x|") + (digits.upper() if chance(0.15) else digits)

    def serial(self) -> str:
        front = choice([self.coined(), self.word(), pick("job|task|blk|app|req|tx|attempt|pool")])
        return (front + pick("_|_|-")) * chance(0.75) + like(_SERIALS)

    def package(self) -> str:
        name = pick("-|-|_|.").join(self.coined() for _ in range(randint(1, 3)))
        return pick("||lib|python3-|node-") + name + like("||%|-dev|%.#|:amd64|%:arm64|.x86_64")

    def path(self) -> str:
        names = [choice([self._piece, self._piece, self.serial])() for _ in range(randint(1, 4))]
        if chance(0.3):
            names[-1] = (
                f"{self.camel()}_{like('~' * 16)}_{like(_VERSIONS)}"
                if chance(0.4)
                else self.camel()
            )
            root = pick(r"C:\Windows|C:\Program Files|D:|HKLM\Software|\Device")
            return "\\".join([root, *names]) + pick("|.dll|.exe|.sys")
        root = pick("/usr/lib|/usr/share|/var|/etc|/opt|/tmp|/dev|/proc|/mnt|/System|.|s3:/|hdfs:/")
        return "/".join([root, *names]) + like("|||.so.%|.conf|.jar|.c:%##|.1.gz|.log")

    def host(self) -> str:
        name = self.coined() + like("||%|%##|-%#|-?%").lower()
        return ".".join([name, *(self._piece() for _ in range(randint(0, 2)))]) + pick(
            "|.com|.net|.local"
        )

    def value(self) -> str:
        if chance(0.4):
            return like(
                choice([_FIGURES, _FIGURES, _AMOUNTS, _VERSIONS, _DEVICES, "true|false|null"])
            )
        return choice([
            self.hex, self.hex, self.serial, self.serial, self.coined, self.word, self.camel,
            self.dotted, self.path, self.host, self.values.digest,
        ])()  # fmt: skip

    def pairs(self) -> str:
        sign, between = pick("=|=|=|: |:| = | "), pick(" |, |,|; ")
        ids = "pid|uid|tid|gid|id|ppid|sid|seq|tag|ws|cpu|type|name|flags|" + self.word() + "Id"
        keys = (choice([self.call(), self._piece(), pick(ids)]) for _ in range(randint(1, 5)))
        return between.join(
            key + sign + (like("%|%##|%###|1####") if key.lower().endswith("id") else self.value())
            for key in keys
        )

    def said(self) -> str:
        words = choice(self.messages)[: randint(2, 7)] if chance(0.4) else []
        words = words or [self.word() for _ in range(randint(1, 4))]
        words = [
            choice([self.coined, self.coined, self.camel, self.call])() if chance(0.12) else word
            for word in words
        ]
        text = " ".join(words)
        return choice([text, text, text[0].upper() + text[1:], text.capitalize(), text.title()])

    def log(self) -> str:
        """Some lines tell of a person, so that a log is not safe by its look alone."""
        self.values.language = "en"
        stamp, layout, lines = pick(STAMPS), pick(LOG_LINES), []
        for _ in range(randint(1, 4)):
            message = self.writer.fill(choice(self.templates)).replace("\\t", "\t")
            if chance(0.12):
                message += " " + self.writer.fill(_PRIVATE)
            parts = {
                "T": like(stamp), "L": pick("INFO|INFO|WARN|ERROR|DEBUG|Info|notice|FATAL|I|D|E|V"),
                "C": choice([self.coined, self.camel, self.dotted, self.call])(),
                "P": like("%|%##|%###|%####|%#######"), "M": message,
                "H": choice([self.host(), self.coined(), like(_DEVICES)]),
                "N": choice([self.serial(), like(_DEVICES), like(_FIGURES), self.coined().upper()]),
            }  # fmt: skip
            lines.append("".join(parts.get(c, c) for c in layout))
        return "\n".join(lines)


_PRIVATE = (
    "{<cue>{=|: | }<value>|{for |by |}user{ |=}<user>{| from <ip>}|{for|by|to} <name>|from <ip>"
    "|{to |}<phone>|<email>|/home/<user>/<w>}"
)
