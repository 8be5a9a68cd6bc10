"""Numbers drawn from every plan in `phonenumbers`. Its own example numbers are kept for testing."""

import random
import re

import phonenumbers
from phonenumbers import PhoneMetadata, PhoneNumberFormat
from rstr.xeger import Xeger

from tagstream_plugins.redaction.finding.figures import FEWEST, plan

DRAWS = {"mobile": 60, "fixed_line": 60, "toll_free": 8, "premium_rate": 6, "voip": 6}
DRAWS |= dict.fromkeys(("shared_cost", "personal_number", "uan", "pager", "voicemail"), 4)


def draw() -> dict[str, list[tuple[str, str]]]:
    """For each region, numbers in national and in international form."""
    drawer, drawn = Xeger(random.Random(0)), {}
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        metadata, drawn[region] = PhoneMetadata.metadata_for_region(region), []
        for kind, draws in DRAWS.items():
            about = getattr(metadata, kind)
            for _ in range(draws if about and about.national_number_pattern else 0):
                digits = drawer.xeger(about.national_number_pattern)
                if len(digits) >= FEWEST - 1 and digits != about.example_number:
                    zeros = len(digits) - len(digits.lstrip("0"))
                    number = phonenumbers.PhoneNumber(
                        metadata.country_code, int(digits), None, zeros > 0, zeros
                    )
                    styles = PhoneNumberFormat.NATIONAL, PhoneNumberFormat.INTERNATIONAL
                    national, abroad = (phonenumbers.format_number(number, s) for s in styles)
                    if sum(map(str.isdigit, national)) >= FEWEST:
                        drawn[region].append((national, abroad))
    return {region: numbers for region, numbers in drawn.items() if numbers}


def plans(drawn: dict[str, list[tuple[str, str]]]) -> list[int]:
    layouts = (re.findall(r"\d+", national) for each in drawn.values() for national, _ in each)
    return sorted({plan(groups) for groups in layouts if len(groups) < 9})
