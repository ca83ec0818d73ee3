"""Answers that were computed independently of this package."""

import json
from pathlib import Path


def reference(name):
    return json.loads(Path(__file__).with_name(f"{name}.json").read_text("utf-8"))
