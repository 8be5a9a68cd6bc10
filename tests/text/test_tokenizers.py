import random
from functools import reduce
from itertools import pairwise

import pytest

import tagstream
from tagstream import Text
from tagstream_plugins.features.onehot import OneHot
from tagstream_plugins.tokenizers.text import CharacterTokenizer, PhraseTokenizer, WordTokenizer

WORDS, RUNS = WordTokenizer(), CharacterTokenizer({"runs": True})
BARE = WordTokenizer({"bare_handles": True})
PIECES = [*"aZ1.,'’-@:/%_ \n\r\t我é", "\u0301", "\u200d", "👍", "🏽", "🇩", "\ud800", "n't", "www."]
PIECES += ["。", "”", " a"]


def tokens(tokenizer, text):
    return [text[a:b] for a, b in tokenizer.start().push(Text.of(text), True).spans]


@pytest.mark.parametrize(
    "expected",
    [
        "I| do|n't| think| Dr.| J.| O'Connor|'s| right|...",
        "Mail| (|a.b@x.com|,| http://a.b/c?d=1|)|.",
        "can|not| U.S.| 5|pm| 1st| $|3,200.50| :-)| @bob",
        "''|Stop|,|''| she| said|,| \"|it|’s| (|too|)| late|\"",
        "🎉|🎉| 👍🏽| 👨\u200d👩\u200d👧| 🇩🇪|🇫🇷| cafe\u0301",
        "我见到|John| İstanbul'dan| हिन्दी",
    ],
)
def test_words(expected):
    assert tokens(WORDS, expected.replace("|", "")) == expected.replace(" ", "").split("|")


def test_a_handle_may_leave_its_sign():
    assert tokens(BARE, "@jo_1 #tag a@b.com") == ["@", "jo_1", "#", "tag", "a@b.com"]


def test_characters_keep_marks_and_perhaps_runs_whole():
    assert tokens(RUNS, "5G用12.5%，3,200👍🏽𠮷น้ำ") == [
        *["5G", "用", "12.5%", "，", "3,200", "👍🏽", "𠮷", "น้", "ำ"]
    ]
    assert tokens(CharacterTokenizer(), "5G e\u0301") == ["5", "G", "e\u0301"]


@pytest.mark.parametrize(
    "marked",
    [
        "The |kettle, it seems, is on. |it |boils in |Leeds at |5 today",
        "Ask |Dr. |Lee |about it\r\n|and |then go  |home ",
        "他|说：“下雨了。”|我|们不去了！|你|呢",
    ],
)
def test_phrases_are_cut_only_where_a_sentence_might_end(marked):
    expected = [piece.strip() for piece in marked.split("|")]
    assert tokens(PhraseTokenizer(), marked.replace("|", "")) == expected


def test_a_long_phrase_is_cut_between_words():
    found = tokens(PhraseTokenizer(), "apples " * 100)
    assert {word for phrase in found for word in phrase.split()} == {"apples"}
    assert 96 <= max(map(len, found)) <= 128


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\r\r", "\n \t\n\n\n", " " * 256])
def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not(gap):
    steps = WORDS.start().push(Text.of(f"a\r\nb\nc{gap}d"), True)
    assert steps.ends.tolist() == [3, 4]


def test_long_tokens_are_cut_from_their_start():
    assert list(map(len, tokens(WORDS, "x" * 300))) == [128, 128, 44]


@pytest.mark.parametrize("tokenizer", [WORDS, BARE, RUNS, CharacterTokenizer(), PhraseTokenizer()])
def test_any_chunking_gives_the_same_tokens_and_loses_nothing(tokenizer):
    chance = random.Random(0)
    for _ in range(400):
        text = "".join(p * chance.choice([1] * 30 + [140]) for p in chance.choices(PIECES, k=25))
        whole = tokenizer.start().push(Text.of(text), True)
        assert "".join(" ".join(tokens(tokenizer, text)).split()) == "".join(text.split())
        assert all(a[1] <= b[0] < b[1] for a, b in pairwise(whole.spans))
        state, spans, ends, base = tokenizer.start(), [], [], 0
        for to in range(1, len(text) + 2):
            steps = state.push(Text.of(text[base:to], base), to > len(text))
            spans, ends = spans + steps.spans.tolist(), ends + steps.ends.tolist()
            base = max(steps.settled - 1, 0)
        assert (spans, ends) == (whole.spans.tolist(), whole.ends.tolist()), repr(text)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("word", lambda words, i: words[i]),
        ("gram1", lambda words, i: words[i].lower()),
        ("gram2", lambda words, i: i and (words[i - 1] + words[i]).lower()),
        ("prefix2", lambda words, i: words[i][:2].lower()),
        ("suffix2", lambda words, i: words[i][-2:].lower()),
        ("letter2", lambda words, i: words[i][1:2]),
        ("list1", lambda words, i: {"ab": 1, "ba": 1, "bb": 2}.get(words[i].lower())),
    ],
)
def test_steps_share_an_id_exactly_when_they_share_a_value(template, value):
    chance = random.Random(0)
    words = ["".join(chance.choices("abAB", k=chance.randint(1, 3))) for _ in range(300)]
    steps = WORDS.start().push(Text.of(" ".join(words)), True)
    features = OneHot.of([template], {"ab": 1, "BA": 1, "bb": 2}).learn([steps])
    ids = features.start().push(steps, steps)[:, 0].tolist()
    values = [value(words, i) for i in range(len(words))]
    assert len(set(zip(ids, values, strict=True))) == len(set(ids)) == len(set(values))
    assert sorted(set(ids)) == list(range(features.gives))


@pytest.mark.parametrize("template", ["head", "tail"])
def test_a_part_is_the_longest_listed_word_at_that_end(template):
    chance = random.Random(0)

    def spell(shortest, longest):
        return "".join(chance.choices("ab", k=chance.randint(shortest, longest)))

    def value(word):
        letters = word.strip("@_7").lower()
        has = letters.startswith if template == "head" else letters.endswith
        part = max((w for w in listed if len(w) > 2 and has(w)), key=len, default="")
        return part and (listed[part], part == letters or len(part) > 4, part == letters)

    listed = {spell(2, 6): chance.randrange(4) for _ in range(25)}
    words = [chance.choice(["@", ""]) + spell(1, 9).title() + "_7" * (n % 2) for n in range(500)]
    steps = WORDS.start().push(Text.of(" ".join(words)), True)
    keys = OneHot.of([template], listed).start().push(steps, steps)[:, 0].tolist()
    values = list(map(value, words))
    assert len(set(zip(keys, values, strict=True))) == len(set(keys)) == len(set(values)) > 8


def test_keys_are_the_same_on_every_machine():
    """Model files hold them, so here is the hash again in Python's unbounded integers."""

    def mix(hashed, value):
        product = (hashed ^ value) * 0x5851F42D4C957F2D % 2**64
        return product ^ product >> 29

    def key(word, salt, seed=0x2545F4914F6CDD1D):
        return mix(mix(seed, reduce(mix, map(ord, word), seed)), salt) >> 20 & 0x7FFFFFFF

    words = [first + "x" for first in "abcdefgh"]
    steps = WORDS.start().push(Text.of(" ".join(words)), True)
    keys = OneHot.of(["word", "gram1", "prefix2"]).start().push(steps, steps)
    assert keys.tolist() == [[key(word, salt) for salt in (0, 65, 194)] for word in words]


def test_an_unseen_word_has_no_id():
    seen, new = (WORDS.start().push(Text.of(text), True) for text in ("a b", "b c"))
    ids = OneHot.of(["word"]).learn([seen]).start().push(new, new)
    assert (ids[:, 0] >= 0).tolist() == [True, False]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Wir sind im Haus", "Wir sind im Haus"),
        ("le livre dont je parle", "le livre dont je parle"),
        ("im sure that you dont", "i m sure that you do nt"),
    ],
)
def test_a_users_model_gets_the_english_rules_only_for_english(sentence, expected):
    model = tagstream.train("next-word", [sentence.split()] * 3)
    assert [label.text for label in model.tag(sentence)] == expected.split()


def test_rules_can_be_given():
    french = WordTokenizer({"abbreviations": "mme", "contractions": "de|s", "clitics": ""})
    assert tokens(french, "Mme. Roy des Mr. don't") == [
        "Mme.",
        "Roy",
        "de",
        "s",
        "Mr",
        ".",
        "don't",
    ]
    with pytest.raises(tagstream.TagstreamError, match="'überhaupt' cannot be in a rule"):
        WordTokenizer({"abbreviations": "überhaupt"})
