from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.dates import (
    DateError,
    describe_time,
    resolve_day,
    resolve_end,
    resolve_period,
    resolve_time,
)

VOCABULARY = (
    "next|this|week|weekend|month|tue|feb|tomorrow|tonight|at|in|for|am|pm|noon|midnight|hour|h|m"
    "|days|half past|a|an|th|now|0|00|1|12|29|31|99|0000|2200|9999|:|.|/|-|+|T|Z|2026-12-29T14:00"
    "|下|周|末|年|月|日|点|半|十|零|两|个|小时|分钟|天|后|晚上|²|٣"
)
WORDS = st.tuples(st.sampled_from(VOCABULARY.split("|")), st.sampled_from(["", " "])).map("".join)
TEXTS = st.text(st.characters()) | st.lists(WORDS, max_size=6).map("".join)
ZONES = st.sampled_from(["UTC", "America/Havana", "Asia/Shanghai", "Australia/Lord_Howe"])
ANCHORS = st.builds(
    lambda seconds, zone: datetime.fromtimestamp(seconds, ZoneInfo(zone)),
    st.integers(0, 4_000_000_000),
    ZONES,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=1000)
@given(TEXTS, ANCHORS)
def test_no_text_raises_anything_but_a_date_error(text, anchor):
    for resolve in (resolve_time, resolve_day, resolve_period):
        with suppress(DateError):
            resolve(text, anchor)
    with suppress(DateError):
        assert resolve_end(text, anchor, anchor).timestamp() > anchor.timestamp()


@settings(derandomize=True, database=None, deadline=None)
@given(ANCHORS)
def test_a_described_time_reads_back_as_itself(moment):
    try:
        assert resolve_time(describe_time(moment), moment) == moment.replace(second=0)
    except DateError as error:
        if "happens twice" not in str(error):
            raise


@pytest.mark.parametrize("unit", ["1", "at ", "下", "2pm "])
def test_a_very_long_text_is_refused_before_it_is_scanned(unit):
    with pytest.raises(DateError, match="too long"):
        resolve_time(unit * 1_000_000, datetime(2026, 12, 25, tzinfo=UTC))
