"""Reads and checks the environment variable TF_CONFIG, without importing TensorFlow."""

import json
import os
import re
from typing import NamedTuple

_EXAMPLE = (
    '{"cluster": {"worker": ["host1:2222", "host2:2222"]}, "task": {"type": "worker", "index": 0}}'
)


class Task(NamedTuple):
    """This process's place in a cluster."""

    workers: int
    is_chief: bool


def task(strategy: str) -> Task | None:
    """This process's task, or None if the value of --strategy makes it train alone."""
    text = os.environ.get("TF_CONFIG", "").strip()
    if strategy == "multi_worker" and not text:
        raise ValueError(f"--strategy=multi_worker needs TF_CONFIG to be set, as in {_EXAMPLE}")
    if strategy not in ("auto", "multi_worker") or not text:
        return None
    try:
        return _parse(text)
    except ValueError as error:
        raise ValueError(f"TF_CONFIG is malformed: {error}. It looks like {_EXAMPLE}") from error


def _parse(text: str) -> Task:
    try:
        config = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON ({error})") from error
    for key in ("cluster", "task"):
        if not (isinstance(config, dict) and isinstance(config.get(key), dict)):
            raise ValueError(f'it has no object "{key}"')
    jobs, kind, index = config["cluster"], config["task"].get("type"), config["task"].get("index")

    addresses = []
    for job, members in jobs.items():
        if job not in ("chief", "worker"):
            raise ValueError(f'only the jobs "chief" and "worker" are supported, not "{job}"')
        if not (isinstance(members, list) and members):
            raise ValueError(f'"{job}" must be a list of addresses')
        addresses += members
    for address in addresses:
        port = re.fullmatch(r"\S+:(\d+)", address) if isinstance(address, str) else None
        if not (port and 0 < int(port[1]) < 2**16):
            raise ValueError(f"{json.dumps(address)} is not of the form host:port")
        if addresses.count(address) > 1:
            raise ValueError(f"two tasks have the address {address}")
    if len(jobs.get("chief", [])) > 1:
        raise ValueError("there is more than one chief")
    if not (isinstance(kind, str) and kind in jobs):
        raise ValueError(f"the task's type, {json.dumps(kind)}, is not a job of the cluster")
    if type(index) is not int or not 0 <= index < len(jobs[kind]):
        raise ValueError(
            f"the task's index, {json.dumps(index)}, must be from 0 to {len(jobs[kind]) - 1}"
        )
    return Task(len(addresses), kind == "chief" or (index == 0 and "chief" not in jobs))
