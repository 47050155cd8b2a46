"""The data that ships in the package."""

from pathlib import Path

_DATA = Path(__file__).parent / "data"
STARTER = _DATA / "starter"
PROFILES = _DATA / "profiles"
MODEL = _DATA / "model"
