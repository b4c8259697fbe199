"""The next release."""

import os


def handler(_event: object, _context: object) -> str:
    return f"{os.environ['GREETING']}, {os.environ['AUDIENCE']}"
