"""Runs every benchmark, each in a process of its own: python -m benchmarks [DATA]"""

import subprocess
import sys
from pathlib import Path

from benchmarks.harness import data_folder

data, failed = data_folder(), []
for path in sorted(Path(__file__).parent.glob("[!_]*.py")):
    if '\nif __name__ == "__main__":' in path.read_text("utf-8"):  # the rest are helpers
        print(f"\n## {path.stem}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{path.stem}", data]).returncode:
            failed.append(path.stem)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
