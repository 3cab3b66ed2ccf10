import os
import shutil

import pytest


def require(package, *names):
    """The path of a system program. Without it the test is skipped, or in CI fails."""
    for name in names or (package,):
        if path := shutil.which(name):
            return path
    message = f"{package} is missing. Install it with: sudo apt-get install {package}"
    return pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)
