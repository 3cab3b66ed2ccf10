"""What a subject is started with."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Setting:
    home: Path
    model_url: str
    smtp_port: int
    model_seconds: float = 0
    threads: int = 32
