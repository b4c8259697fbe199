"""Custom::Upper on crhelper."""

from typing import Any

from crhelper import CfnResource  # type: ignore[import-not-found]

handler = CfnResource()


def create(event: dict[str, Any], _context: object) -> None:
    handler.Data["Value"] = event["ResourceProperties"]["Value"].upper()


handler.create(create)
