from tests.support.dav_servers import radicale, xandikos  # noqa: F401
from tests.support.meetings import any_desk, desk, open_desk  # noqa: F401
