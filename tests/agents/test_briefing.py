from dataclasses import replace

from assistant.agents.briefing import about


def test_agents_know_the_owners_name_and_that_they_need_not_sign(rig):
    plain = rig.service.accounts.owner
    told = about(replace(plain, name="Sam Roe", signature="Sam\n555 0100"))
    assert told == (
        "The person's name: Sam Roe\nTheir signature is added to their mail for you.\n"
        + about(plain)
    )
    assert about(plain).startswith("The person's own addresses")
