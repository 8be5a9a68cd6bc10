"""English words that would reverse or change a command, yet sound much like a listed one.

The search listens for them beside the grammar's own. When one wins, the words are no command.
"""

from collections import defaultdict
from collections.abc import Container

NEGATIONS = ("don't", "never", "not", "no")
_PREFIXES = ("un", "dis")
_FAMILIES = """
    on off | up down | in out | start stop pause | open close shut | left right | yes no
    increase decrease | enable disable | raise lower | high low | higher lower | more less
    all no | next last | max min | maximum minimum | add remove | accept reject | allow deny
    seconds minutes hours | second minute hour | plus minus | bedroom bathroom | heat cool
    activate deactivate | start restart | set reset | play replay
    two ten | five nine | seven eleven | twelve twenty | second seventh
    three thirteen thirty | four fourteen forty | five fifteen fifty | six sixteen sixty
    seven seventeen seventy | eight eighteen eighty | nine nineteen ninety
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen
    twenty thirty forty fifty sixty seventy eighty ninety
"""
_KIN: dict[str, list[str]] = defaultdict(list)
for _family in _FAMILIES.replace("\n", "|").split("|"):
    for _word in _family.split():
        _KIN[_word] += _family.split()


def rivals_of(word: str, dictionary: Container[str]) -> list[str]:
    """Its opposites, the numbers like it, and itself with a prefix such as "un" added or lost."""
    stems = [word.removeprefix(prefix) for prefix in _PREFIXES]
    altered = [*stems, *(prefix + word for prefix in _PREFIXES)] if len(word) > 2 else []
    others = [*_KIN.get(word, ()), *(other for other in altered if len(other) > 2)]
    return [other for other in dict.fromkeys(others) if other != word and other in dictionary]
