from datetime import UTC, date, datetime

import pytest
from lxml import html

from approvals_ui.pages import fields


@pytest.fixture
def posted(app):
    """What a browser would post from a control that was left as it is."""

    def render(call, **values):
        source = '{% import "fields.html" as fields %}<form>{{ fields.' + call + " }}</form>"
        return html.fromstring(app.jinja_env.from_string(source).render(values)).form_values()

    return render


@pytest.mark.parametrize(
    ("value", "phrase"),
    [
        (datetime(2027, 1, 8, 9, 5, tzinfo=UTC), "2027-01-08 09:05"),
        (date(2027, 1, 8), "8 January 2027"),
        (None, ""),
    ],
)
def test_a_moment_reads_back_as_it_was_shown(posted, value, phrase):
    form = dict(posted("moment('at', 'at', 'At', value)", value=value))
    assert fields.moment(form, "at") == phrase


def test_words_count_before_the_pickers_and_a_refused_form_keeps_both(posted):
    typed = {"at.day": "2027-01-09", "at.time": "10:00", "at": '"Friday" <b>'}
    call = "moment('at', 'at', 'At', value, typed, 'Wrong.')"
    assert dict(posted(call, value=datetime(2027, 1, 8, 9, tzinfo=UTC), typed=typed)) == typed
    assert fields.moment(typed, "at") == '"Friday" <b>'


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Not/Listed", ""])
def test_the_list_of_zones_keeps_the_value_that_it_is_given(posted, zone):
    assert posted("time_zone('z', 'z', 'Zone', zone, unset='None')", zone=zone) == [("z", zone)]


@pytest.mark.parametrize(("ticked", "first"), [(True, "yes"), (False, "no")])
def test_a_checkbox_always_posts_its_state(posted, ticked, first):
    assert posted("checkbox('c', 'c', 'C', ticked)", ticked=ticked)[0] == ("c", first)
