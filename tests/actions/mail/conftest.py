from tests.support.inbox import desk, dovecot, local_desk  # noqa: F401
