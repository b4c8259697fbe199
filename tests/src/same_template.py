"""Fails unless cfn-lint's parser reads each pair of files as the same template."""

import json
import sys
from pathlib import Path

from cfnlint.decode import cfn_yaml  # type: ignore[import-untyped]


def meaning(name: str) -> str:
    text = Path(name).read_text(encoding="utf-8")
    template = json.loads(text) if name.endswith(".json") else cfn_yaml.loads(text)
    return json.dumps(template, default=str, indent=1)


for original, expanded in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    if meaning(original) != meaning(expanded):
        sys.exit(f"{original} means\n{meaning(original)}\nbut {expanded} means\n{meaning(expanded)}")
