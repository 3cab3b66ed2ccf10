"""The memory of `countersign serve` after a large mail. Run `python -m benchmarks.memory`.

The mail is on Dovecot, and is opened on its page. Memory is read from /proc, so it needs Linux.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, redirect_stdout
from io import StringIO
from pathlib import Path

import httpx

from assistant.accounts.mail.headings import read_heading
from tests.support.dovecot_server import DovecotServer
from tests.support.either_mailbox import with_file
from tests.support.installation import Installation
from tests.support.mailboxes import ImapAccount, letter
from tests.support.rig import TOKEN
from tests.support.triage import imap_url

MOST_GROWTH = 2
REST_SECONDS = 2


def megabytes(pid: int, figure: str = "VmRSS") -> float:
    return int(re.search(rf"{figure}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def signed_in(url: str) -> httpx.Client:
    browser = httpx.Client(base_url=url, timeout=300, trust_env=False, follow_redirects=True)
    form = dict(re.findall(r'name="(\w+)" value="([^"]*)"', browser.get("/sign-in").text))
    browser.post("/sign-in", data=form | {"token": TOKEN}).raise_for_status()
    return browser


def run(size: float, times: int, at_once: int) -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(DovecotServer()) as dovecot,
        closing(ImapAccount(dovecot)) as account,
        redirect_stdout(StringIO()),
        closing(Installation(Path(scratch))) as installation,
    ):
        small = with_file(letter("Small"))
        large = with_file(letter("Large"), os.urandom(int(size * 2**20)))
        for content in (small, large):
            account.put(content)
        installation.configure(imap_url=imap_url(account.login, dovecot.port))
        pid = installation.start().pid
        with closing(signed_in(installation.url)) as browser, ThreadPoolExecutor(at_once) as pool:

            def open_mail(message_id: str) -> None:
                page = browser.get(f"/mail/{message_id}").raise_for_status()
                assert "contract.pdf" in page.text, page.text

            open_mail(read_heading(small).id)
            idle, start = megabytes(pid), time.perf_counter()
            list(pool.map(open_mail, [read_heading(large).id] * times))
            seconds = time.perf_counter() - start
        just_after = megabytes(pid)
        time.sleep(REST_SECONDS)
        return {
            "idle, MB": idle,
            "just after, MB": just_after,
            "at rest, MB": megabytes(pid),
            "peak, MB": megabytes(pid, "VmHWM"),
            "seconds for each": seconds / times,
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=25, help="of the attached file")
    parser.add_argument("--times", type=int, default=24)
    parser.add_argument("--at-once", type=int, default=1)
    options = parser.parse_args()
    figures = run(options.megabytes, options.times, options.at_once)
    for name, figure in figures.items():
        print(f"{name:<18}{figure:>8.1f}")
    ratio = figures["at rest, MB"] / figures["idle, MB"]
    print(f"at rest to idle: {ratio:.2f}")
    return int(ratio > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
