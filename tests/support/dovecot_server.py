"""A real IMAP server, whose every user starts with empty folders."""

import grp
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from imapclient import IMAPClient

from tests.support.programs import require
from tests.support.waiting import free_port, is_listening, wait_for

PASSWORD = 'p@ss/w:rd "#100%'
SPECIAL_USE = {name: f"\\{name}" for name in ("Sent", "Drafts", "Trash", "Junk", "Archive")}

_CONFIGURATION = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_location = maildir:~/Maildir
mail_fsync = never
mail_max_userip_connections = 100
auth_failure_delay = 0
auth_mechanisms = plain
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
passdb {{
  driver = passwd-file
  mechanisms = plain
  args = {folder}/%u.password
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/homes/%u allow_all_users=yes
}}
"""
_OAUTH = """
auth_mechanisms = plain xoauth2
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth2
}}
"""
_INTROSPECTION = """
introspection_mode = post
introspection_url = {url}
username_attribute = email
active_attribute = active
active_value = true
"""


class DovecotServer:
    """
    With `introspection_url`, XOAUTH2 tokens are posted there as the form field `token`, and the
    answer `{"active": true, "email": USER}` lets that user in. With a trustme `certificate`,
    `port` offers STARTTLS and `tls_port` implicit TLS. `folders` gives the special use, or None,
    of the folders that every user has. `settings` are more lines for the configuration.
    """

    def __init__(self, introspection_url=None, certificate=None, folders=SPECIAL_USE, settings=""):
        self._program = require("dovecot-imapd", "dovecot", "/usr/sbin/dovecot")
        # It gives no mail to root, and another user cannot enter pytest's own folders.
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self._as = {"user": user.pw_uid, "group": user.pw_gid} if os.geteuid() == 0 else {}
        gid = self._as.get("group", os.getegid())
        self._folder = folder = Path(tempfile.mkdtemp(prefix="countersign-dovecot-"))
        os.chown(folder, user.pw_uid, gid)
        self.port, self.tls_port = free_port(), free_port() if certificate else 0
        text = _CONFIGURATION.format(
            folder=folder,
            user=user.pw_name,
            group=grp.getgrgid(gid).gr_name,
            port=self.port,
            tls_port=self.tls_port,
        )
        text += "namespace inbox {\n  inbox = yes\n"
        for name, use in folders.items():
            text += f'mailbox "{name}" {{\n  auto = create\n  special_use = {use or ""}\n}}\n'
        text += "}\n"
        if certificate:
            self._write("tls.pem", certificate.private_key_and_cert_chain_pem.bytes().decode())
            text += f"ssl = yes\nssl_cert = <{folder}/tls.pem\nssl_key = <{folder}/tls.pem\n"
        else:
            text += "ssl = no\n"
        if introspection_url:
            self._write("oauth2", _INTROSPECTION.format(url=introspection_url))
            text += _OAUTH.format(folder=folder)
        self._write("dovecot.conf", f"{text}{settings}\n")
        self.start()

    def new_user(self, user=None, password=PASSWORD):
        user = user or f"user-{secrets.token_hex(4)}@example.org"
        # A file each, because Dovecot looks for changes to one only once a second.
        self._write(f"{user}.password", f"{user}:{{PLAIN.HEX}}{password.encode().hex()}\n")
        return user, password

    def client(self, user, password=PASSWORD):
        """The owner's other mail program."""
        client = IMAPClient("127.0.0.1", self.port, ssl=False, timeout=60)
        client.plain_login(user, password)
        return client

    def maildir(self, user):
        return self._folder / "homes" / user / "Maildir"

    def renumber(self, user):
        """Give the inbox another UIDVALIDITY, and its mail other UIDs. Open sessions break."""
        maildir = self.maildir(user)
        for path in maildir.glob("dovecot.*index*"):
            path.unlink()
        (uids := maildir / "dovecot-uidlist").with_suffix(".new").write_text("3 V7 N1\n")
        uids.with_suffix(".new").replace(uids)

    def start(self):
        command = [self._program, "-F", "-c", self._folder / "dovecot.conf"]
        self._process = subprocess.Popen(command, start_new_session=True, **self._as)
        wait_for(lambda: self._process.poll() is not None or is_listening(self.port), "Dovecot")
        assert self._process.poll() is None, "Dovecot did not start."

    def stop(self):
        """As abrupt as a crash: open connections end too."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            (self._folder / "run" / "master.pid").unlink(missing_ok=True)
            wait_for(lambda: not is_listening(self.port), "Dovecot to end")

    def close(self):
        self.stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write(self, name, text):
        (self._folder / name).write_text(text)
        (self._folder / name).chmod(0o644)


@pytest.fixture(scope="session")
def dovecot():
    with closing(DovecotServer()) as server:
        yield server
