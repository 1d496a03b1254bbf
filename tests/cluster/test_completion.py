"""Completion, by pressing Tab in real shells."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness import BINARY, PATIENCE, ROOT

SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source <(stormlite completion bash)"),
    "zsh": (["zsh", "-fi"], "autoload compinit; compinit -uD; source <(stormlite completion zsh)"),
    "fish": (["fish", "--no-config", "-i"], "stormlite completion fish | source"),
}


def candidates(cluster, *words):
    return [line.partition("\t")[0] for line in cluster.cli("completion", "bash", "--", *words).stdout.splitlines()]


def test_it_offers_each_command_and_option_of_the_help(cluster):
    overview = cluster.cli("--help").stdout.partition("\nStart")[2]
    commands = re.findall(r"^  ([a-z-]+)", overview, re.MULTILINE)
    assert len(commands) > 15
    assert candidates(cluster, "") == sorted(commands)
    for command in commands:
        options = re.findall(r"^  (?:-\w, )?(--[a-z-]+)", cluster.cli(command, "--help").stdout, re.MULTILINE)
        assert candidates(cluster, command, "--") == sorted([*options, "--help"])


def test_it_offers_what_each_place_takes(cluster):
    cluster.run(ROOT / "topologies/diamond.json", "--name", "gem")
    assert candidates(cluster, "init", "word") == ["wordcount"]
    assert candidates(cluster, "components", "sq") == ["sqlite"]
    assert candidates(cluster, "wait", "--timeout", "5s", "") == candidates(cluster, "kill", "") == ["gem"]
    assert candidates(cluster, "tap", "gem", "b") == ["bolt1", "bolt2", "bolt3"]
    assert candidates(cluster, "kill-worker", "gem", "a") == ["acker:0"]
    for words in (["run", ""], ["wait", "--timeout", ""], ["tap", "absent", ""], ["nonsense", ""]):
        assert candidates(cluster, *words) == []


def typed_into(shell, cluster, line):
    """Returns the arguments that the line gave stormlite, once its tabs were completed."""
    command, loading = SHELLS[shell]
    stand_in = cluster.write(
        "bin/stormlite", f'#!/bin/sh\n[ "$1" = completion ] && exec {BINARY} "$@"\necho "<$*>" | tr a-z A-Z\n'
    )
    stand_in.chmod(0o755)
    environment = cluster.env | {"PATH": f"{stand_in.parent}:/usr/bin:/bin", "HOME": str(cluster.folder)}
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    process = subprocess.Popen(
        ["setsid", "--ctty", *command], cwd=cluster.folder, env=environment | {"TERM": "xterm"}, **streams
    )
    try:
        os.write(keyboard, f"{loading}\n{line}\n".encode())
        screen = b""
        while not (result := re.search(rb"<([A-Z][^<>a-z]*)>", screen)):
            assert select.select([keyboard], [], [], PATIENCE)[0], screen
            screen += os.read(keyboard, 4096)
        return result[1].decode().lower()
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_names_tasks_options_and_files(cluster, shell):
    cluster.run(ROOT / "topologies/diamond.json", "--name", "gem")
    cluster.write("mine.json", "")
    assert typed_into(shell, cluster, "stormlite kill-w\t\tacker:\t") == "kill-worker gem acker:0"
    assert typed_into(shell, cluster, "stormlite subm\t--fre\tmin\t") == "submit --fresh mine.json"


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_sees_through_quotes_escapes_and_a_tilde(cluster, shell):
    cluster.run(ROOT / "topologies/diamond.json", "--name", "gem")
    cluster.write("my folder/mine.json", "")
    assert typed_into(shell, cluster, 'stormlite kill-worker "gem" ack\t') == "kill-worker gem acker:0"
    assert typed_into(shell, cluster, "stormlite run ~/my\\ f\tm\t").endswith("/my folder/mine.json")
