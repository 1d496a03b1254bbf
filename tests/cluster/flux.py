"""Reads what `stormlite export storm` writes."""

from typing import Any

import yaml

from harness import BINARY, Cluster, Json, Topology


class Flux:
    def __init__(self, cluster: Cluster, topology: Topology, *arguments: object) -> None:
        result = cluster.cli("export", "storm", topology, "--binary", BINARY, *arguments)
        self.text, self.summary = result.stdout, result.stderr
        self.document = yaml.safe_load(self.text)
        sections = (self.document[section] for section in ("components", "spouts", "bolts"))
        self.objects = {each["id"]: each for section in sections for each in section}

    def calls(self, name: str, method: str) -> list[Any]:
        """The arguments of each call that sets this object up."""
        return [call["args"] for call in self.objects[name]["configMethods"] if call["name"] == method]

    def conf(self, name: str) -> Json:
        return dict(self.calls(name, "addComponentConfig"))

    def as_shell(self, name: str) -> Json:
        """A `shell` component that runs what Storm would."""
        conf = {key: value.replace("${", "$${") for key, value in self.conf(name).items()}
        exported = self.objects[name]
        options = {"command": exported["constructorArgs"][0], "outputs": dict(self.calls(name, "setNamedStream"))}
        return {"type": "shell", "parallelism": exported["parallelism"], "conf": conf} | options
