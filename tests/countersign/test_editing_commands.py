import pytest
from typer.testing import CliRunner

from countersign.cli import app, deciding
from countersign.cli.terminal import card
from tests.support.clutter import NEWSLETTERS, local  # noqa: F401
from tests.support.plans import EVENT, MAIL, plan


@pytest.fixture
def run(rig, monkeypatch):
    monkeypatch.setattr(deciding, "open_app", lambda: rig.app)

    def invoke(*arguments, typed=("y",)):
        result = CliRunner().invoke(app, arguments, "".join(f"{line}\n" for line in typed))
        assert result.exit_code == 0, (result.output, result.exception)
        return result.output

    return invoke


def times(rig, event):
    return [rig.action(event).effect.args[name][11:16] for name in ("start_time", "end_time")]


def test_a_saved_time_is_on_the_card_and_a_plain_approval_keeps_it(rig, run):
    [mail] = plan(rig, MAIL)
    said = run("edit", mail.id, "--save", "--set", "subject=New", "--send-at", "Friday at 9am")
    assert "Saved, but not approved." in said
    assert "Send at: Friday 8 January 2027, 09:00" in said
    assert "Approve, to be sent on Friday 8 January 2027, 09:00?" in run("approve", mail.id)
    assert rig.action(mail).later


@pytest.mark.parametrize(
    ("arguments", "typed"),
    [(["approve", "--send-at", "now"], ["y"]), (["edit"], [*[""] * 6, "-", "y"])],
)
def test_the_time_can_be_dropped(rig, run, arguments, typed):
    [mail] = plan(rig, MAIL)
    rig.record(mail, "save", send_at="Friday at 9am")
    assert "Approve, to be sent now?" in run(*arguments, mail.id, typed=typed)
    assert rig.action(mail).is_due(rig.clock.now)


@pytest.mark.parametrize(("end", "wanted"), [("", "11:00"), ("2027-01-12 15:00", "15:00")])
def test_the_end_moves_with_the_start_unless_it_is_typed(rig, run, end, wanted):
    [event] = plan(rig, EVENT)
    said = run("edit", event.id, "--save", typed=["", "", "", "10:00", end, *[""] * 7, "y"])
    assert "End [moves with the start]" in said
    assert times(rig, event) == ["10:00", wanted]


def test_faults_are_named_together_and_what_was_typed_is_offered_again(rig, run):
    [event] = plan(rig, EVENT)
    first = ["-", "", "", "10:00", "", "Xavier", *[""] * 6]
    second = ["Retro", "", "", "", "", "-", *[""] * 6]
    said = run("edit", event.id, typed=[*first, *second, "y"])
    assert ("! title:" in said, "! attendees:" in said) == (True, True)
    assert (rig.action(event).status, times(rig, event)) == ("approved", ["10:00", "11:00"])


def test_the_card_of_a_failure_gives_the_cause_and_the_way_on(rig, smtp):
    smtp.faults.append("550 No such user")
    shown = card(rig.service, rig.decide(*plan(rig, MAIL), "approve"))
    assert ("No such user" in shown, "`countersign propose-again`" in shown) == (True, True)


def test_a_file_is_attached_and_removed_by_its_name(rig, run, smtp, tmp_path):
    [mail] = plan(rig, MAIL)
    for name in ("offer.txt", "notes.txt"):
        (tmp_path / name).write_text(name)
        said = run("edit", mail.id, "--save", "--file", str(tmp_path / name))
    assert "Attached: notes.txt" in said
    run("edit", mail.id, "--remove", "notes.txt")
    rig.work()
    assert [part.get_filename() for part in smtp.mails[0].iter_attachments()] == ["offer.txt"]


def test_a_sender_is_unticked_and_a_wrong_name_is_refused(local, run):
    for sender in ("news", "shop"):
        local.newsletters(1, sender)
    action = local.card(search=NEWSLETTERS, folder="archive")
    wrong = CliRunner().invoke(app, ["edit", action.id, "--remove", "club@example.com"])
    assert "shop@example.com" in str(wrong.exception)
    assert "[ ] Shop <shop@example.com>" in run("edit", action.id, "--remove", "shop@example.com")
    local.rig.work()
    assert local.subjects() == ["shop 0"]
