"""A request's map is made from that request alone, part by part, in order.

So a history masks to the same bytes each turn, and a reply can be restored only to values that
its own client has just sent. `Memory` spares the work of masking a history again.
"""

import json
import re
import threading
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from cachetools import TTLCache

import tagstream
from tagstream.serve.service import Refusal
from tagstream_plugins.proxy import apis
from tagstream_plugins.proxy.requests import Masking

KEPT_SECONDS = 24 * 3600
_OVERHEAD = 200  # bytes that Python spends on each thing kept
_PLACEHOLDER = re.compile(rb"\[([A-Z][A-Z0-9_]{0,39}?)(?:_[0-9]+){0,2}\]")
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_items = msgspec.json.Decoder(list[msgspec.Raw]).decode


@dataclass(frozen=True)
class Policy:
    model: tagstream.Model
    allowed: frozenset[str] = frozenset()
    redact_replies: bool = False


class Kept(NamedTuple):
    """Something masked, and the entries of the map that go with it."""

    masked: bytes
    entries: dict[str, str]
    counts: Counter[str] | None = None

    def size(self) -> int:
        entries = sum(map(len, self.entries.values())) + _OVERHEAD * len(self.entries)
        return len(self.masked) + entries + 4 * _OVERHEAD


class Memory:
    """What is kept between requests, in memory only, under keys that begin with the client's."""

    def __init__(self, size: int) -> None:
        # Apart, as a part can be masked again, but what the model signed or stored cannot be.
        self.parts, self.replies = _Shelf(size // 2), _Shelf(size // 2)


class _Shelf:
    def __init__(self, size: int) -> None:
        self._cache: TTLCache[bytes, Kept] = TTLCache(size, KEPT_SECONDS, getsizeof=Kept.size)
        self._lock = threading.Lock()

    def get(self, key: bytes) -> Kept | None:
        with self._lock:
            return self._cache.get(key)

    def put(self, key: bytes, kept: Kept) -> None:
        if kept.size() <= self._cache.maxsize:
            with self._lock:
                self._cache[key] = kept


class Conversation:
    """One request and its reply. `client` is what the client proves itself with upstream."""

    def __init__(self, api: apis.Api, client: bytes, policy: Policy, memory: Memory) -> None:
        self.api, self.policy, self._memory = api, policy, memory
        self.mapping: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.is_stored = api.resumes is not None
        self._client = self._state = _digest(client)  # the state stands for the map too
        self._masking = Masking(self._mask, self._signed, policy.allowed)

    def mask(self, body: bytes) -> bytes:
        fields = _fields(body)
        self._check(fields)
        masked: dict[str, Any] = dict.fromkeys(fields)
        history = [key for key in apis.HISTORY if key in fields]
        for key in history + sorted(fields.keys() - history):
            raw = fields[key]
            if key in apis.HISTORY and memoryview(raw)[:1] == b"[":
                masked[key] = [self._part(key, item, True) for item in _items(raw)]
            else:
                masked[key] = self._part(key, raw, False)
        return msgspec.json.encode(masked)

    def _check(self, fields: dict[str, msgspec.Raw]) -> None:
        def given(key: str | None) -> Any:
            return _parsed(bytes(fields[key])) if key in fields else None

        for key in filter(given, apis.UNFOLLOWED):
            raise Refusal(400, f"Placeholders cannot be followed through {key!r}. Leave it out.")
        if self.policy.redact_replies and (
            any(map(given, apis.TOKEN_LISTS)) or "logprobs" in str(given("include"))
        ):
            raise Refusal(400, "Log probabilities would show what --redact-replies removes.")
        self.is_stored &= given("store") is not False
        if previous := given(self.api.resumes):
            kept = self._memory.replies.get(self._key("stored", str(previous)))
            if kept is None:
                advice = "Send the whole conversation instead."
                raise Refusal(400, f"That {self.api.resumes} is not known here. {advice}")
            self._advance(kept.entries)

    def _part(self, key: str, raw: msgspec.Raw, is_item: bool) -> msgspec.Raw:
        kept: Kept | None
        if not self.api.has_map:
            kept = self._masked(key, bytes(raw), is_item)
        else:
            name = _digest(self._state, f"{is_item} {key}".encode(), raw)
            if (kept := self._memory.parts.get(name)) is None:
                self._memory.parts.put(name, kept := self._masked(key, bytes(raw), is_item))
            self._advance(kept.entries)
        if kept.counts:
            self.counts.update(kept.counts)
        return msgspec.Raw(kept.masked)

    def _masked(self, key: str, raw: bytes, is_item: bool) -> Kept:
        size, walk = len(self.mapping), self._masking.item if is_item else self._masking.field
        masked = to_bytes(walk(key, _parsed(raw), {}))
        added = list(islice(reversed(self.mapping.items()), len(self.mapping) - size))
        return Kept(masked, dict(reversed(added)), _counted(masked) - _counted(raw))

    def _advance(self, entries: dict[str, str]) -> None:
        if entries:
            self.mapping.update(entries)
            self._state = _digest(self._state, to_bytes(entries))

    def _mask(self, value: Any) -> Any:
        mapping = self.mapping if self.api.has_map else None
        return tagstream.mask(value, mapping, model=self.policy.model)

    def store(self, reply_id: str) -> None:
        """The upstream keeps this history, so keep its map."""
        self._memory.replies.put(self._key("stored", reply_id), Kept(b"", self.mapping))
        self.is_stored = False

    def sign(self, restored: str, signature: str, original: str) -> None:
        """The model signed `original`, which must go back as it came."""
        used = {key: text for key, text in self.mapping.items() if key[1:-1] in original}
        kept = Kept(to_bytes(original), used)
        self._memory.replies.put(self._key("signed", signature, restored), kept)

    def _signed(self, restored: str, signature: str) -> str | None:
        kept = self._memory.replies.get(self._key("signed", signature, restored))
        if kept is None:
            return None
        for placeholder, text in kept.entries.items():  # the history may have been cut
            self.mapping.setdefault(placeholder, text)
        return json.loads(kept.masked)

    def _key(self, *words: str) -> bytes:
        return _digest(self._client, to_bytes(words))


def to_bytes(value: Any) -> bytes:
    """JSON. Half a surrogate pair, as a token can be, goes back to its escape."""
    return _encode(value).encode(errors="backslashreplace")


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def _parsed(raw: bytes) -> Any:
    try:
        return json.loads(raw)
    except ValueError as error:
        raise Refusal(400, f"The JSON is wrong: {error}.") from None


def _digest(*pieces: Any) -> bytes:
    digest = sha256()
    for piece in pieces:
        digest.update(b"%d " % len(piece))
        digest.update(piece)
    return digest.digest()


def _counted(data: bytes) -> Counter[str]:
    return Counter(map(bytes.decode, _PLACEHOLDER.findall(data)))
