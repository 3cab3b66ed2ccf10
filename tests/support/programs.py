import os
import shutil

import pytest


def require(package, *names, install=None):
    """The path of a system program. Without it the test is skipped, or in CI fails."""
    for name in names or (package,):
        if path := shutil.which(name):
            return path
    install = install or f"sudo apt-get install {package}"
    message = f"{package} is missing. Install it with: {install}"
    return pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)
