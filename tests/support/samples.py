"""Files from other programs. They are not ours to ship, so `TEST_SAMPLES` names their folder."""

import os
from pathlib import Path

_FOLDER = os.environ.get("TEST_SAMPLES")


def samples(kind):
    return sorted(Path(_FOLDER, kind).glob(f"*.{kind}")) if _FOLDER else []
