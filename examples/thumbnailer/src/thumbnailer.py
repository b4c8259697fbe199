"""Saves the preview that a camera embeds in each JPEG under photos/ as its thumbnail."""

import re
from typing import Any
from urllib.parse import unquote_plus

import boto3  # Part of Lambda's Python runtime.

s3 = boto3.client("s3")


def handler(event: dict[str, Any], _context: object) -> None:
    for record in event["Records"]:
        bucket = record["s3"]["bucket"]["name"]
        key = unquote_plus(record["s3"]["object"]["key"])
        # The Exif segment is at the start of the file, and at most 64 KB long.
        head = s3.get_object(Bucket=bucket, Key=key)["Body"].read(128 * 1024)
        if preview := embedded_preview(head):
            target = "thumbnails/" + key.removeprefix("photos/")
            s3.put_object(Bucket=bucket, Key=target, Body=preview, ContentType="image/jpeg")
        else:
            print(f"{key!r} has no embedded preview")


def embedded_preview(jpeg: bytes) -> bytes | None:
    """The JPEG inside the Exif segment, from its start marker to its end marker."""
    exif = re.search(rb"\xff\xe1(..)Exif\0\0", jpeg, re.DOTALL)
    if not exif:
        return None
    segment = jpeg[exif.end() : exif.start(1) + int.from_bytes(exif[1])]
    preview = re.search(rb"\xff\xd8\xff.*?\xff\xd9", segment, re.DOTALL)
    return preview[0] if preview else None
