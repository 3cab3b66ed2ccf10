from tests.support.rig import MAIN_JOB


def run_main_job(installation, smtp, meanwhile=lambda: None):
    """Approve the event and edit the mail, then check the mail server and the calendar."""
    request = installation.until(installation.submit(MAIN_JOB), "waiting")
    mails, events = len(smtp.mails), len(list(installation.home.glob("calendar/*.ics")))
    assert (mails, events) == (0, 0)
    meanwhile()

    event, mail = sorted(request["actions"], key=lambda action: action["tool"])
    installation.decide(event, "approve")
    installation.decide(mail, "edit", args={"body": "Bring the printed mockups."})
    request = installation.until(request, "done")

    assert [action["status"] for action in request["actions"]] == ["done", "done"]
    assert [sent.get_content() for sent in smtp.letters] == ["Bring the printed mockups.\n"]
    assert [sent["Subject"] for sent in smtp.mails[:-1]] == ["Invitation: Design review"]
    [booked] = installation.home.glob("calendar/*.ics")
    assert "SUMMARY:Design review" in booked.read_text()
    return request
