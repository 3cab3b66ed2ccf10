from tests.support.dovecot_server import dovecot  # noqa: F401
from tests.support.triage import desk, local_desk  # noqa: F401
