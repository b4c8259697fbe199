"""Reads a JSON list of sources from standard input, and prints what cfn-lint's parser makes of each."""

import json
import sys

from cfnlint.decode import decode_str  # type: ignore[import-untyped]


def outcome(source: str) -> dict[str, object]:
    template, errors = decode_str(source)
    if errors:
        return {"Err": errors[0].message}
    return {"Ok": json.loads(json.dumps(template, default=repr))}


json.dump([outcome(source) for source in json.load(sys.stdin)], sys.stdout)
