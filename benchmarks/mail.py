"""Mail: IMAP's commands with few and many folders, then search in a small and a large account.

Run `python -m benchmarks.mail`, or give it `folders` or `sizes` for one half.
"""

import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial
from itertools import accumulate, cycle
from pathlib import Path

from assistant.accounts.connecting import Login
from assistant.accounts.mail import Query
from assistant.accounts.mail.imap import Imap
from assistant.accounts.mail.maildir import Maildir
from tests.support.dovecot_server import DovecotServer
from tests.support.imap_front import ImapFront
from tests.support.mailboxes import ImapAccount, letter

SMALL, LARGE = 5_000, 50_000
FEW_FOLDERS, MANY_FOLDERS = 30, 300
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
        for count, account in zip((SMALL, LARGE), accounts, strict=True):
            start = time.perf_counter()
            account.search(Query(), 0, PAGE)
            first = time.perf_counter() - start
            while account.search(Query(), 0, PAGE).unreadable:
                time.sleep(2)
            whole, size = time.perf_counter() - start, account.index.stat().st_size / 2**20
            print(f"{count} mails over IMAP: first page {first:.1f} s, ", end="")
            print(f"whole index {whole:.0f} s, {size:.0f} MB")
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
    return Imap(
        "127.0.0.1", server.port, False, login, timeout=300, index=root.with_suffix(".imap")
    )


def with_folders(server: DovecotServer, front: ImapFront, count: int, **options) -> ImapAccount:
    """A thread over three folders, 50 newsletters in the inbox, and a mail in each other folder."""
    account = ImapAccount(server, front, **options)
    sample = letter("Mail NUMBER", message_id="<NUMBER@example.com>")
    mails = {f"F{n}": [sample.replace(b"NUMBER", b"%d" % n)] for n in range(count)}
    news = b"Precedence: bulk\r\n" + sample
    mails["INBOX"] = [news.replace(b"NUMBER", b"news%d" % n) for n in range(50)]
    mails["INBOX"].append(letter("Third", day=9, references="<1@example.com> <answer@example.org>"))
    mails["Sent"] = [
        letter("Second", day=8, message_id="<answer@example.org>", in_reply_to="<1@example.com>")
    ]
    account.put_many(mails)
    return account


def jobs(mailbox: Imap) -> dict:
    """Each can be run again and again."""
    newest = mailbox.search(Query(), 0, 1).items[0].id
    newsletters = [each.id for each in mailbox.search(Query(bulk=True), 0, 50).items]
    numbers = iter(range(10**6))
    ways = cycle([("Inbox", "Archive"), ("Archive", "Inbox")])

    def read():
        assert mailbox.read(newest).summary.subject == "Third"
        assert len(mailbox.thread(newest)) == 3

    def file():
        source, target = next(ways)
        for _ in ("the card", "the review"):
            mailbox.folders()
            mailbox.locate(newsletters)
        mailbox.locate(newsletters)
        mailbox.move(newsletters, target, source)
        places = [own[0].folder.name for own in mailbox.locate(newsletters).values()]
        assert places == [target] * 50

    return {
        "read with thread": read,
        "file 50": file,
        "search by sender": partial(mailbox.search, Query(sender="ann"), 0, PAGE),
        "a word, again": partial(mailbox.search, Query(words="hello"), 0, PAGE),
        "a new word": lambda: mailbox.search(Query(words=f"word{next(numbers)}"), 0, PAGE),
    }


def commands(front: ImapFront, job) -> int:
    with front.counting() as names:
        job()
    return len(names)


def by_folders() -> None:
    with closing(DovecotServer()) as server, ExitStack() as stack:
        front = stack.enter_context(closing(ImapFront(server.port)))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        counts = (FEW_FOLDERS, MANY_FOLDERS)
        made = (with_folders(server, front, n, index=folder / f"{n}.db") for n in counts)
        mailboxes = [stack.enter_context(closing(each)).mailbox for each in made]
        few, many = map(jobs, mailboxes)
        print(
            f"{'Commands, by folders':22}",
            *(f"{f'{n} {it}':>9}" for it in ("cold", "warm") for n in counts),
            "  warm time, ratio",
        )
        for name in few:
            both = (few[name], many[name])
            for mailbox in mailboxes:
                mailbox.index.unlink()
            numbers = [commands(front, job) for job in (*both, *both)]
            fast, slow = medians(both, 4)
            print(f"{name:22}", *(f"{number:9}" for number in numbers), f"{slow / fast:18.1f}")


def by_size() -> None:
    with tempfile.TemporaryDirectory() as folder:
        maildirs = [Maildir(Path(folder, name), Path(folder, f"{name}.db")) for name in "ab"]
        flat = local(*maildirs)
        over_imap(maildirs)
    if not flat:
        sys.exit(f"A local search slowed more than {MOST_SLOWDOWN} times with ten times the mail.")


def main() -> None:
    halves = {"folders": by_folders, "sizes": by_size}
    if unknown := set(sys.argv[1:]) - halves.keys():
        sys.exit(f"There is no half called {unknown.pop()}. Give folders, sizes or nothing.")
    for name in sys.argv[1:] or halves:
        halves[name]()


if __name__ == "__main__":
    main()
