"""An hour with no am or pm, as a person types it. Work is from 9 to 17."""

import pytest

from assistant.errors import Invalid
from assistant.service.decisions import timing


def test_basic_mode_reads_it_unless_the_event_is_for_the_evening(rig):
    call = rig.proposal("Schedule a call tomorrow from 2 to 3")
    assert call.effect.args["start_time"] == "2027-01-07T14:00:00+01:00"
    assert "09:00 or 21:00?" in rig.ask("Schedule dinner tomorrow at 9").answer


def test_a_mail_is_set_for_it(rig):
    mail = rig.proposal("Email bob@example.com saying hi")
    assert timing.send_time(rig.service, mail, "tomorrow at 3").hour == 15
    with pytest.raises(Invalid, match="07:00 or 19:00"):
        timing.send_time(rig.service, mail, "tomorrow at 7")
