"""Custom::Note on crhelper: an S3 object that holds Text."""

from typing import Any

import boto3  # type: ignore[import-not-found, import-untyped, unused-ignore]
from crhelper import CfnResource  # type: ignore[import-not-found]

handler = CfnResource()
s3 = boto3.client("s3")


def write(event: dict[str, Any], _context: object) -> str:
    note = event["ResourceProperties"]
    s3.put_object(Bucket=note["Bucket"], Key=note["Key"], Body=note["Text"])
    handler.Data["Uri"] = uri = f"s3://{note['Bucket']}/{note['Key']}"
    return uri


def delete(event: dict[str, Any], _context: object) -> None:
    # Any other id is that of a Create that failed.
    if event["PhysicalResourceId"].startswith("s3://"):
        bucket, key = event["PhysicalResourceId"].removeprefix("s3://").split("/", 1)
        s3.delete_object(Bucket=bucket, Key=key)


handler.create(write)
handler.update(write)
handler.delete(delete)
