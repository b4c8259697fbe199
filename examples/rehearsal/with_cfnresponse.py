"""Custom::Note on cfnresponse: an S3 object that holds Text."""

from typing import Any

import boto3  # type: ignore[import-not-found, import-untyped, unused-ignore]
import cfnresponse  # type: ignore[import-untyped]

s3 = boto3.client("s3")


def handler(event: dict[str, Any], context: object) -> None:
    uri = event.get("PhysicalResourceId", "")
    try:
        if event["RequestType"] != "Delete":
            note = event["ResourceProperties"]
            s3.put_object(Bucket=note["Bucket"], Key=note["Key"], Body=note["Text"])
            uri = f"s3://{note['Bucket']}/{note['Key']}"
        elif uri.startswith("s3://"):  # Any other id is that of a Create that failed.
            bucket, key = uri.removeprefix("s3://").split("/", 1)
            s3.delete_object(Bucket=bucket, Key=key)
        cfnresponse.send(event, context, cfnresponse.SUCCESS, {"Uri": uri}, uri)
    except Exception as error:
        cfnresponse.send(event, context, cfnresponse.FAILED, {}, uri, reason=str(error))
