"""Runs clang-tidy on the C++ files named, a folder at a time. scripts/lint calls it.

Nearly all of clang-tidy's time goes into library headers, once for each translation unit. So the files of a folder
are checked as one unit, and a unit that has passed is checked again only when something that it includes changes.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build/tidy"
TIDY = "clang-tidy-19"


@dataclass
class Unit:
    files: list[Path]
    flags: tuple[str, ...]

    def source(self) -> str:
        # Every component and every verb ends with a private object of this one name.
        return "".join(
            f"#define registration registration_{index}\n"
            f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n'
            "#undef registration\n"
            for index, file in enumerate(self.files)
        )

    def fingerprint(self) -> str:
        rules = subprocess.run(["c++", "-MM", *self.flags, *self.files], capture_output=True, text=True).stdout
        included = {Path(word) for word in shlex.split(rules.replace("\\\n", "")) if not word.endswith(":")}
        digest = hashlib.sha256(repr((TIDY, self)).encode())
        for path in sorted({*included, *self.files, ROOT / ".clang-tidy"}):
            digest.update(path.read_bytes())
        return digest.hexdigest()

    def findings(self) -> str:
        passed = WORK / f"{self.fingerprint()}.passed"
        if passed.exists():
            return ""
        joined = passed.with_suffix(".cpp")
        joined.write_text(self.source())
        result = subprocess.run([TIDY, "--quiet", joined, "--", *self.flags], capture_output=True, text=True)
        joined.unlink()
        if result.returncode == 0:
            passed.touch()
            return ""
        if len(self.files) > 1 and "[clang-diagnostic-error]" in result.stdout:
            clash = next(line for line in result.stdout.splitlines() if "[clang-diagnostic-error]" in line)
            print(f"Checking a folder's files one by one, because as one unit they give: {clash}", flush=True)
            return "".join(Unit([file], self.flags).findings() for file in self.files)
        return result.stdout or result.stderr


def compile_flags() -> dict[Path, tuple[str, ...]]:
    flags = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = tuple(words[1 : words.index("-o")])
    return flags


def units_for(paths: list[Path]) -> list[Unit]:
    flags = compile_flags()
    # A header is checked through the files beside it.
    header_folders = {path.parent for path in paths if path.suffix != ".cpp"}
    files = {path for path in paths if path.suffix == ".cpp"} | {f for f in flags if f.parent in header_folders}
    groups = defaultdict(list)
    for file in sorted(files):
        # What CMake does not know, such as an example plugin, needs only our headers.
        groups[file.parent, flags.get(file, ("-std=c++20", f"-I{ROOT}"))].append(file)
    units = [Unit(files, flags) for (_, flags), files in groups.items()]
    return sorted(units, key=lambda unit: -len(unit.files))


def main() -> int:
    WORK.mkdir(exist_ok=True)
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(Unit.findings, units_for([Path(path).resolve() for path in sys.argv[1:]])):
            print(findings, end="", flush=True)
            failed |= bool(findings)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
