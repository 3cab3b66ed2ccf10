from pathlib import Path

import pytest

_FOLDER = Path(__file__).parents[3] / "shared" / "corpus" / "eml"


def corpus_files():
    """Public sample mail, kept outside the project. Without it the test is skipped."""
    return sorted(_FOLDER.glob("*.eml")) or pytest.skip("The sample mail is not here.")
