from tests.support.rig import EVENT


def test_a_rule_is_made_listed_with_its_use_and_revoked(owner, rig):
    assert "There are no rules" in owner.get("/settings/rules").text
    for name in ("events", "filing", "mail", "block"):
        assert "Make the rule" in owner.get(f"/settings/rules/new/{name}").text

    typed = {"name": "Focus time", "until": "2027-01-31"}
    refused = owner.post("/settings/rules/new/events", **typed, daily_cap="<many>")
    assert refused.status_code == 422
    assert all(text in refused.text for text in ("Focus time", "&lt;many&gt;", "whole number"))

    owner.post("/settings/rules/new/events", **typed, daily_cap="3")
    assert rig.proposal(EVENT).status == "done"
    assert "1 of 3 today" in owner.get("/settings/rules").text
    owner.post("/settings/rules/revoke", name="Focus time")
    assert rig.proposal("Schedule a review tomorrow at 10am").status == "pending"
