from importlib.util import find_spec

import pytest

NEED_WEIGHTS = ("Will Smith", "#OmarHaddad", "32mMaria", "nMaria", "test_chinese")
NEED_WEIGHTS += ('parsing[{"phone"', "test_data_keeps")


def pytest_itemcollected(item):
    is_untrained = find_spec("tagstream_plugins.redaction.finding.untrained")
    if is_untrained and any(part in item.name for part in NEED_WEIGHTS):
        item.add_marker(pytest.mark.xfail(reason="pii has no weights of its own yet"))
