"""Runs CDK's BucketDeployment handler off Lambda, where its two fixed paths are not its own."""

import importlib
import os
import subprocess
import tempfile
from types import SimpleNamespace


def check_call(command: list[str]) -> None:
    subprocess.check_call([os.environ["BENCH_AWS_CLI"], *command[1:]])


index = importlib.import_module("index")
config_file = f"{tempfile.gettempdir()}/aws_cli_config"
os.environ["AWS_CONFIG_FILE"] = config_file
vars(index).update(AWS_CLI_CONFIG_FILE=config_file, subprocess=SimpleNamespace(check_call=check_call))
handler = index.handler
