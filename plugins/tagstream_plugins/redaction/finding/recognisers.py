"""What a third party's recogniser is, and the one that most need: a regular expression."""

from collections.abc import Callable, Iterable

import regex

from tagstream.errors import TagstreamError

Found = tuple[int, int, str]  # a start, an end and a tag
CONTEXT = 64  # characters before `start` that a recogniser may read


class Recogniser:
    """Finds something in arriving text. Streams share it, so it keeps no state."""

    def find(self, text: str, start: int, final: bool) -> tuple[Iterable[Found], int]:
        """What is certain from `start` on, and the next call's `start`, before which nothing more
        can be found. Unless the text is `final`, more will be added to it."""
        raise NotImplementedError


class Pattern(Recogniser):
    """Holds text back only while a match is possible, and never more than `longest` characters.

    `check` can turn a match down, by a check digit for instance.
    """

    def __init__(
        self, tag: str, pattern: str, check: Callable[[str], bool] | None = None, longest: int = 256
    ) -> None:
        self.tag, self.check, self.longest = tag, check, longest
        try:
            self._whole = regex.compile(pattern)
            # It never matches, so it is partial just if some way through the pattern meets the end.
            self._unfinished = regex.compile(rf"(?:{pattern})[^\s\S]")
        except regex.error as error:
            raise TagstreamError(f"The pattern for {tag} is wrong: {error}.") from error

    def find(self, text: str, start: int, final: bool) -> tuple[list[Found], int]:
        found: list[Found] = []
        waiting = -1
        while True:
            if waiting < start:
                waiting = len(text) if final else self._first_unfinished(text, start)
            match = self._whole.search(text, start)
            if not match or match.start() >= waiting:
                return found, waiting
            start = match.start()
            if match.end() > start + self.longest:
                match = self._whole.match(text, start, start + self.longest)
            if match and match[0] and (not self.check or self.check(match[0])):
                found.append((match.start(), match.end(), self.tag))
                start = match.end()
            else:
                start += 1

    def _first_unfinished(self, text: str, start: int) -> int:
        match = self._unfinished.search(text, max(start, len(text) - self.longest), partial=True)
        return match.start() if match else len(text)
