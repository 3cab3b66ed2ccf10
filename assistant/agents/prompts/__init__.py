"""The fixed texts that models are sent."""

from importlib.resources import files


def read(name: str) -> str:
    return files(__name__).joinpath(f"{name}.txt").read_text("utf-8").strip()
