"""Mail search: the local account at two sizes, then IMAP. Run `python -m benchmarks.mail`."""

import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial
from itertools import accumulate
from pathlib import Path

from assistant.accounts.connecting import Login
from assistant.accounts.mail import Query
from assistant.accounts.mail.imap import Imap
from assistant.accounts.mail.maildir import Maildir
from tests.support.dovecot_server import DovecotServer

SMALL, LARGE = 5_000, 50_000
MOST_SLOWDOWN = 2
PAGE = 20
QUERIES = {
    "rare word": Query(words="zeppelin"),  # in five mails, at either size
    "common word": Query(words="meeting"),
    "sender": Query(sender="person7@example.com"),
    "folder": Query(folder="archive"),
    "unread": Query(unread=True),
}
# In proportion to their use in English, so that pieces of words recur as they do in real mail.
LETTERS = "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddllllcccuuummwwffggyyppbvkjxqz"  # noqa: E501


def write_mail(root: Path, count: int) -> None:
    """Five years of mail, of 150 words each, in three folders."""
    chance = random.Random(count)
    words = ["".join(chance.choices(LETTERS, k=chance.randint(2, 10))) for _ in range(20_000)]
    words[100] = "meeting"
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for folder in ("", ".Archive", ".Sent"):
        for part in ("cur", "new", "tmp"):
            (root / folder / part).mkdir(parents=True)
    now = datetime.now(UTC)
    for number in range(count):
        date = now - timedelta(days=5 * 365) * (1 - number / count)
        text = chance.choices(words, cum_weights=weights, k=150)
        if number % (count // 5) == 0:
            text.append("zeppelin")
        person = chance.randrange(100)
        folder = chance.choices(["", ".Archive", ".Sent"], [3, 5, 2])[0]
        flags = "" if chance.random() < 0.02 else "S"
        (root / folder / "cur" / f"{int(date.timestamp())}.{number}.bench:2,{flags}").write_text(
            f"From: Person {person} <person{person}@example.com>\nTo: me@example.org\n"
            f"Subject: {' '.join(text[:5])}\nDate: {format_datetime(date)}\n"
            f"Message-ID: <{number}@example.com>\n\n{' '.join(text)}\n"
        )


def medians(calls, rounds):
    """In milliseconds. The calls take turns, so that other load falls on all alike."""
    times = [[] for _ in calls]
    for _ in range(rounds):
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken) for taken in times]


def local(small: Maildir, large: Maildir) -> bool:
    for count, maildir in ((SMALL, small), (LARGE, large)):
        write_mail(maildir.root, count)
        [first] = medians([maildir.check], 1)
        size = maildir.index.stat().st_size / 2**20
        print(f"Indexing {count} mails: {first / 1000:.1f} s, {size:.0f} MB")
    print(f"\n{'Local, ms':14}{SMALL:>9}{LARGE:>9}    ratio")
    ratios = []
    for name, query in QUERIES.items():
        searches = [partial(maildir.search, query, 0, PAGE) for maildir in (small, large)]
        few, many = (len(search().items) for search in searches)
        assert few == many > 0, f"The search by {name} found {few} and {many} mails."
        fast, slow = medians(searches, 101)
        ratios.append(slow / fast)
        print(f"{name:14}{fast:9.1f}{slow:9.1f}{slow / fast:9.2f}")
    return max(ratios) <= MOST_SLOWDOWN


def over_imap(maildirs: list[Maildir]) -> None:
    with closing(DovecotServer()) as server:
        accounts = [serve(server, maildir.root) for maildir in maildirs]
        print(f"\n{'Dovecot, ms':14}{SMALL:>9}{LARGE:>9}    (no full-text index)")
        for name, query in QUERIES.items():
            searches = [partial(account.search, query, 0, PAGE) for account in accounts]
            for search, maildir in zip(searches, maildirs, strict=True):
                assert search() == maildir.search(query, 0, PAGE), f"They differ on {name}."
            print(f"{name:14}" + "".join(f"{taken:9.0f}" for taken in medians(searches, 3)))
        newest = [(each, each.search(Query(), 0, 1).items[0].id) for each in accounts]
        for call in (Imap.read, Imap.thread):
            times = medians([partial(call, *pair) for pair in newest], 3)
            print(f"{call.__name__:14}" + "".join(f"{taken:9.0f}" for taken in times))


def serve(server: DovecotServer, root: Path) -> Imap:
    login = Login(*server.new_user())
    with server.client(login.user) as client:
        client.select_folder("INBOX")  # which makes the directories
    home = server.maildir(login.user).parent
    owner = home.stat()
    shutil.copytree(root, server.maildir(login.user), dirs_exist_ok=True)
    for path in home.rglob("*"):
        os.chown(path, owner.st_uid, owner.st_gid)
    return Imap("127.0.0.1", server.port, False, login, timeout=300)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        maildirs = [Maildir(Path(folder, name), Path(folder, f"{name}.db")) for name in "ab"]
        flat = local(*maildirs)
        over_imap(maildirs)
    if not flat:
        sys.exit(f"A local search slowed more than {MOST_SLOWDOWN} times with ten times the mail.")


if __name__ == "__main__":
    main()
