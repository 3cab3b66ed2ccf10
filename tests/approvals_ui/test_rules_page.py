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
    owner.form("/settings/rules", "Revoke Focus time").send()
    assert rig.proposal("Schedule a review tomorrow at 10am").status == "pending"


def test_revoke_on_an_old_page_spares_a_new_rule_of_the_same_name(owner, rig):
    typed = {"name": "Focus time", "until": "2027-01-31", "daily_cap": "3"}
    owner.post("/settings/rules/new/events", **typed)
    old, other_tab = (owner.form("/settings/rules", "Revoke Focus time") for _ in range(2))
    other_tab.send()
    owner.post("/settings/rules/new/events", **typed)
    page = old.send()
    assert "already revoked" in page.text
    assert "<h1>Rules</h1>" in page.text
    assert rig.proposal(EVENT).status == "done"


def test_the_forms_for_a_rule_and_a_token_show_all_their_errors_at_once(owner):
    form = owner.form("/settings/rules/new/mail", "Make the rule")
    page = form.send(name="", addresses="@", until="2020-01-01", daily_cap="0")
    assert page.text.count('aria-invalid="true"') == 4
    assert 'type="date" id="until" name="until" value="2020-01-01"' in page.text
    page = owner.form("/settings/tokens", "Make the token").send(name="No Good", scopes=[])
    assert page.text.count('class="error"') == 2
