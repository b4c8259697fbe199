"""Custom::Upper on cfnresponse."""

from typing import Any

import cfnresponse  # type: ignore[import-untyped]


def handler(event: dict[str, Any], context: object) -> None:
    data = {"Value": event["ResourceProperties"]["Value"].upper()}
    cfnresponse.send(event, context, cfnresponse.SUCCESS, data, event["LogicalResourceId"])
