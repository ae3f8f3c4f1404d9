"""Run clang-tidy on C files, given a meson build folder: ``python .ci/tidy.py BUILD FILE...``.

A kernel file is compiled many times from one source. It is checked once, in the last copy listed.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main(build: str, *files: str) -> int:
    """Print every finding, and return 1 if there is any."""
    commands = json.loads(Path(build, "compile_commands.json").read_text())
    once_each = {command["file"]: command for command in commands}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(once_each.values())))

        def check(file: str) -> subprocess.CompletedProcess[str]:
            command = ["clang-tidy", "--quiet", "-p", folder, file]
            return subprocess.run(command, capture_output=True, text=True, check=False)

        failures = [result for result in pool.map(check, files) if result.returncode]
    for failure in failures:
        print(failure.stdout or failure.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
