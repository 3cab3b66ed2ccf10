"""Cyrus on loopback: the CalDAV server that Fastmail runs, which really schedules (RFC 6638)."""

import grp
import imaplib
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import httpx
import icalendar
import pytest

from assistant.accounts.connecting import Login
from tests.support.dav_servers import PASSWORD, User
from tests.support.programs import require
from tests.support.smtp_server import SmtpServer
from tests.support.waiting import free_port, is_listening, wait_for

DOMAIN = "cyrus.example.org"  # of its own users. Everyone else is mailed.
UNPACKED = Path("/opt/countersign-tests/cyrus")  # by scripts/install-test-programs

_SETTINGS = """
configdirectory: {folder}/state
defaultpartition: default
partition-default: {folder}/spool
sievedir: {folder}/sieve
cyrus_user: {user}
cyrus_group: {group}
servername: {domain}
virtdomains: userid
calendar_user_address_set: {domain}
allowplaintext: yes
sasl_pwcheck_method: alwaystrue
sasl_mech_list: PLAIN LOGIN
autocreate_quota: 0
httpmodules: caldav
calendar_default_displayname: Calendar
caldav_historical_age: -1
caldav_allowattach: no
smtp_backend: host
smtp_host: 127.0.0.1:{smtp_port}
"""
_SERVICES = """
START {{
  recover cmd="{programs}/ctl_cyrusdb -C {settings} -r"
}}
SERVICES {{
  imap cmd="{programs}/imapd -C {settings}" listen="127.0.0.1:{imap_port}" proto="tcp4"
  http cmd="{programs}/httpd -C {settings}" listen="127.0.0.1:{port}" proto="tcp4" prefork=1
}}
"""


class CyrusUser(User):
    """It starts with one calendar, "Calendar", where the invitations of other users arrive."""

    @property
    def address(self):
        return self.login.user

    @property
    def principal(self):
        return f"{self.url}dav/calendars/user/{self.address}/"

    @property
    def calendar(self):
        return f"{self.principal}Default/"

    def make_calendar(self, name="Personal", component="VEVENT"):
        return self.calendar if name == "Calendar" else super().make_calendar(name, component)

    def know_as(self, *addresses):
        """The server then schedules for these addresses, and no longer for `address`."""
        name = "C:calendar-user-address-set"
        own = "".join(f"<href>mailto:{address}</href>" for address in addresses)
        self._set("PROPPATCH", "propertyupdate", self.principal, f"<{name}>{own}</{name}>")

    def objects(self, calendar=None):
        """Each object of a calendar by its address, parsed."""
        listing = self.request("PROPFIND", calendar or self.calendar, Depth="1").content
        paths = (it.text for it in ElementTree.fromstring(listing).findall("*/{DAV:}href"))
        urls = (self.url + path.lstrip("/") for path in paths if not path.endswith("/"))
        return {url: icalendar.Calendar.from_ical(self.request("GET", url).content) for url in urls}

    def inbox(self):
        """The METHOD of each message that the server has delivered to this user."""
        return sorted(str(it["METHOD"]) for it in self.objects(f"{self.principal}Inbox/").values())


class Cyrus:
    """All the mail that it sends goes to `smtp`, and it takes any password."""

    calendars = ""
    takes_copies = False

    def __init__(self):
        programs = UNPACKED / "usr/lib/cyrus/bin"
        require("Cyrus", str(programs / "imapd"), install="scripts/install-test-programs")
        # It does not run as root, and another user cannot enter pytest's own folders.
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        folder = self._folder = Path(
            tempfile.mkdtemp(prefix="countersign-cyrus-", dir=_in_memory())
        )
        self.smtp, self.port, self._imap_port = SmtpServer(), free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.http = httpx.Client(timeout=120, trust_env=False, headers={"Connection": "close"})
        settings, services = folder / "imapd.conf", folder / "cyrus.conf"
        group = grp.getgrgid(user.pw_gid).gr_name
        settings.write_text(
            _SETTINGS.format(
                folder=folder,
                user=user.pw_name,
                group=group,
                domain=DOMAIN,
                smtp_port=self.smtp.port,
            )
        )
        services.write_text(
            _SERVICES.format(
                programs=programs, settings=settings, port=self.port, imap_port=self._imap_port
            )
        )
        for name in ("state", "state/db", "state/socket", "state/proc", "spool", "sieve"):
            (folder / name).mkdir()
        for path in (folder, *folder.rglob("*")):
            os.chown(path, user.pw_uid, user.pw_gid)
        libraries = ":".join(map(str, UNPACKED.glob("usr/lib/*-linux-*")))
        self._process = subprocess.Popen(
            [programs / "master", "-C", settings, "-M", services, "-p", folder / "pid"],
            env={"LD_LIBRARY_PATH": libraries},
            cwd=folder,
            start_new_session=True,
            **({"user": user.pw_uid, "group": user.pw_gid} if os.geteuid() == 0 else {}),
        )
        wait_for(lambda: self._process.poll() is not None or is_listening(self.port), "Cyrus")
        assert self._process.poll() is None, "Cyrus did not start."

    def new_user(self):
        user = CyrusUser(self, Login(f"u{uuid.uuid4().hex[:12]}@{DOMAIN}", PASSWORD))
        # The first visit by IMAP makes the account, and the first by HTTP its calendars.
        with imaplib.IMAP4("127.0.0.1", self._imap_port, timeout=60) as imap:
            imap.login(user.address, "any")
        user.request("PROPFIND", user.principal, Depth="0")
        return user

    @property
    def mailed(self):
        """The METHOD and the recipient of each mail that the server has sent."""
        return [
            (next(filter(None, (part.get_param("method") for part in mail.walk()))), to)
            for envelope, mail in zip(self.smtp.envelopes, self.smtp.mails, strict=True)
            for to in envelope.rcpt_tos
        ]

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self.smtp.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def _in_memory():
    """Cyrus waits for the disk many times in each write."""
    return "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


_running = []


@pytest.fixture
def cyrus(request):
    """One for the session, with no mail sent yet."""
    if not _running:
        _running.append(Cyrus())
        request.config.add_cleanup(_running[0].close)
    [server] = _running
    server.smtp.envelopes.clear()
    server.smtp.refuse.clear()
    return server


@pytest.fixture
def me(cyrus):
    """A user whom the server knows by the address that the owner has in the tests."""
    user = cyrus.new_user()
    user.know_as("me@example.org")
    return user
