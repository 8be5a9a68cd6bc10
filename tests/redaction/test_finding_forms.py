"""Addresses and numbers as people write them, and figures that are neither."""

import random
from functools import cache

import pytest

import tagstream

EMAILS = """jo@example.com | Jo.Reed+news@mail.example.co.uk | o'neil_77@example-site.org
| josé@bücher.de | jo@localhost | jo＠example．com | jo @ example.com | jo @example.com
| jo [at] example [dot] com | jo(at)example.com | jo at example dot com | jo at gmail.com
| jo dot reed at example dot com | jo.reed at example.com | jo%40example.com | 12345678@qq.com
| JO@EXAMPLE.COM | 张三@example.com"""
PHONES = """415-555-0123 | (415) 555-0123 | (415)555-0123 | 415.555.0123 | 415 555 0123 | 4155550123
| 415/555-0123 | 415 - 555 - 0123 | 415–555–0123 | 415\u00a0555\u00a00123 | 555-0123 | 123-456-7890
| 1-800-555-0199 | 1 (800) 555-0199 | 14155550123 | +14155550123 | +1 415 555 0123 | +1.4155550123
| +1 (415) 555-0123 | 415-555-0123 x42 | 415-555-0123 ext. 42 | 4155550123x7 | 415 5550123
| +44 20 7946 0958 | +44 (0)20 7946 0958 | (+44) 20 7946 0958 | 0044 20 7946 0958 | 020 7946 0958
| 07700 900123 | 07700900123 | (020) 7946 0958 | 01 42 68 53 00 | 06.12.34.56.78 | 06-12-34-56-78
| +33 6 12 34 56 78 | 030/1234567 | +49 (0) 30 / 123 456 78 | 612 345 678 | 98765 43210
| +91-98765-43210 | (11) 91234-5678 | 55 1234 5678 | 0412 345 678 | 090-1234-5678 | 9123 4567
| 8 (495) 123-45-67 | 13800138000 | 138 0013 8000 | 138-0013-8000 | +86 138 0013 8000
| 010-12345678 | 400-820-8820 | １３８００１３８０００ | （０１０）１２３４５６７８
| ＋８６－１３８－００１３－８０００ | ٠٥٠١٢٣٤٥٦٧ | 4 1 5 5 5 5 0 1 2 3 | 幺三八零零幺三八零零零
| four one five five five five oh one two three | 415-555-2019 | 212-555-1000 | 800 555 2000
| 415_555_0123 | 555_0123 | +1_415_555_0123 | (415)_555-0123 | 020_7946_0958 | 138_0013_8000
| 01_42_68_53_00 | ４１５＿５５５＿０１２３ | four_one_five_five_five_five_oh_one_two_three"""
CARDS = """4111111111111111 | 4111 1111 1111 1111 | 4111-1111-1111-1111 | 4111.1111.1111.1111
| 4111  1111  1111  1111 | 4111 - 1111 - 1111 - 1111 | 3782 822463 10005 | 378282246310005
| 3056 930902 5904 | 2223003122003222 | 6205 5000 0000 0000 004 | 4222222222222
| 1234 5678 9012 3456 | 41111111 11111111 | 4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
| ４１１１　１１１１　１１１１　１１１１ | 4111_1111_1111_1111 | 1234_5678_9012_3456
| 4111,1111,1111,1111 | 4111, 1111, 1111, 1111 | 3782,822463,10005 | 4111 1111, 1111 1111
| 4111 1111_1111-1111 | 4111:1111:1111:1111 | 4111 • 1111 • 1111 • 1111 | 4111，1111，1111，1111
| 6205,5000,0000,0000,004 | 4111","1111","1111","1111"""
# Inside a list of other figures, these would be no more than its items.
LISTED_PHONES = "415,555,0123 | 415, 555, 0123 | +1,415,555,0123 | 415*555*0123 | 020;7946;0958"
LISTED_CARDS = "1234,5678,9012,3456 | 41111111,11111111 | 4,111,111,111,111,111"
FIGURES = """2024-01-15 | 15/01/2024 | 01.02.2024 | 01-02-24 | 2024-01-15 10:30:45 | 20240115
| 01/02/2024 10:30 | 2024-01-15T10:30:45.123456+01:00 | 05 03 2024 | 1990-2005 | 2019 2020
| 2019 2020 2021 2022 | 2019-2020-2021 | $1,234,567.89 | $4155550123 | 1234567.89 | 1 250 000
| 612 345 678 € | 12.345.678 | 3.14159265358979 | 0.4155550123 | 500-1000 | 10:30-11:45 | 12.5%
| 1.2.3 | 1700000000 | 1700000000123 | 20240115103045 | 94103-1234 | +5.25
| 978-3-16-148410-0 | 3f4155550123a9 | 1 2 3 4 5 | 10 20 30 40 50 | one two three | 3 @ 4.50
| look at example.com | 2024年1月15日 | 3,200 | 二〇二四年 | 01/02/2024-03/04/2024 | 09.00-17.00
| 1,234,567 | 4,155,550,123 | 612,345,678 | 1_000_000_000 | 612_345_678 | 1,23,45,67,890 | 800,1200
| 1'234'567 | 2024_01_15 | 20240115_103045 | 08:28:15,123 | 2019,2020,2021,2022
| 1024, 2048, 4096, 8192 | 3,1,4,1,5,9,2,6,5,3,5,8,9,7,9,3,2,3,8,4 | 7,200,404,1024,9 | 2048*1536
| 160 + 1840 = 2000 | 1,000, 2,000, 3,000 | 37.7749,122.4194"""


def items(listing):
    return [item.strip(" \n") for item in listing.split("|")]


@cache
def pii():
    return tagstream.load("pii")


def redacted(text):
    """With each finding as [KIND]: the same whole and a character at a time."""
    stream, labels = pii().stream(), pii().tag(text)
    assert [label for c in text for label in stream.feed(c)] + list(stream.close()) == labels
    for label in reversed(labels):
        text = f"{text[: label.start]}[{label.tag}]{text[label.end :]}"
    return text


@pytest.mark.parametrize(
    ("secret", "tag"),
    [
        (secret, tag)
        for listing, tag in [(EMAILS, "EMAIL"), (PHONES, "PHONE"), (CARDS, "CARD")]
        for secret in items(listing)
    ],
)
def test_removed_wherever_it_stands(secret, tag):
    frames = ["{}", "It was {}.", 'x="{}", ok', "see <{}>\r\n", "in 2019, {} worked", "是：{}，好"]
    if secret[0].isascii():
        frames += ["请用{}谢谢", "7,{},9" if tag != "EMAIL" else "a,{},b"]
    for frame in frames:
        assert redacted(frame.format(secret)) == frame.format(f"[{tag}]")


@pytest.mark.parametrize(
    ("secret", "tag"),
    [(x, "PHONE") for x in items(LISTED_PHONES)] + [(x, "CARD") for x in items(LISTED_CARDS)],
)
def test_removed_when_split_like_a_list(secret, tag):
    for frame in ("{}", "It was {}.", "item,{},ok\r\n", "是：{}，好"):
        assert redacted(frame.format(secret)) == frame.format(f"[{tag}]")


@pytest.mark.parametrize(
    ("listing", "tag"), [(EMAILS, "EMAIL"), (PHONES, "PHONE"), (CARDS, "CARD")]
)
def test_all_go_after_a_cue(listing, tag):
    for secret in items(listing):
        assert redacted(f"{tag.lower()}: {secret}") == f"{tag.lower()}: [{tag}]"


@pytest.mark.parametrize("figure", items(FIGURES))
def test_ordinary_figures_stay(figure):
    for text in (figure, f"It was {figure}, or so.", f"共有{figure}。", f"({figure})"):
        assert redacted(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call 5550123 today", "Call [PHONE] today"),
        ("电话：62345678。", "电话：[PHONE]。"),
        ("Call (415-555-0123) today", "Call ([PHONE]) today"),
        ("We called on 2024-01-15.", "We called on 2024-01-15."),
        ("2024-01-15 415-555-0123 10:30", "2024-01-15 [PHONE] 10:30"),
        ("415-555-0123 415-555-0124", "[PHONE] [PHONE]"),
        ("4111 1111 1111 1111 12/27", "[CARD] 12/27"),
        ("on 4111 1111\r\n1111 1111 now", "on [CARD] now"),
        ("on (415)\n555-0123 now", "on [PHONE] now"),
        ("415-555-0123\n415-555-0124\n", "[PHONE]\n[PHONE]\n"),
        ("4111|1111|1111|1111|12|27", "[CARD]|12|27"),
        ("on 4111, 1111,\n1111, 1111 now", "on [CARD] now"),
        ("415-555-0123,415-555-0124", "[PHONE],[PHONE]"),
        ("scan_415_555_0123.pdf", "scan_[PHONE].pdf"),
        ("Call 555,0123 today", "Call [PHONE] today"),
        ("$ 415-555-0123", "$ [PHONE]"),
        ("6222 0212 3456 7890 123", "[CARD]"),
        ("card no. 4111111111111112", "card no. [CARD]"),
        ("mailto:jo@example.com?subject=x", "mailto:[EMAIL]?subject=x"),
    ],
)
def test_in_context(text, expected):
    assert redacted(text) == expected


@pytest.mark.parametrize(
    "layout",
    items("""N##N###### | 1N##N###### | 8613######### | 86 13# #### #### | 011 44 2# #### ####
    | N # # N # # # # # # | N##,N##,#### | 34## ###### ##### | 9###-1###-8###-2##1"""),
)
def test_any_number_of_a_layout_goes_without_a_cue(layout):
    chance, digits = random.Random(0), {"N": "23456789", "#": "0123456789"}
    for frame in ("{}", "It was {}.", "5\t{}\t17", '["{}"]', "note={}", "好的{}，明天见") * 3:
        number = "".join(chance.choice(digits.get(c, c)) for c in layout.strip())
        assert number in [label.text for label in pii().tag(frame.format(number))]


def test_rows_of_figures_stay():
    chance = random.Random(0)
    for width, least, most in ((10, 0, 9), (11, 0, 9), (4, 1200, 1900)):
        rows = [[chance.randint(least, most) for _ in range(width)] for _ in range(5)]
        text = "\n".join(" ".join(map(str, row)) for row in rows)
        assert not [label for label in pii().tag(text) if label.confidence == 1]


@pytest.mark.parametrize("front", ["12 ", "1234 ", "555 123 ", "7-", "2019 ", "+"])
def test_a_figure_in_front_hides_nothing(front):
    for secret in ("4111 1111 1111 1111", "415 555 0123"):
        assert "1" not in redacted(front + secret).removeprefix(front)


@pytest.mark.parametrize(
    "unit",
    ["7", "7 ", "7,", "7_", "a", "a.", "a@", "a-", "one ", "(", " ", "[A", "Jo ", "研", "\\"],
)
def test_hold_back_is_bounded(unit):
    stream = pii().stream(always=["a b"])
    for count in range(1, 2000):
        stream.feed(unit)
        assert count * len(unit) - stream.settled < 1500
