import shutil
import subprocess
import sys
from pathlib import Path

# A Ray Serve replica always listens on every interface, so the cluster gets a network of its own.
ALONE = ["unshare", "--net", "--map-root-user"]


def test_on_a_two_node_cluster(require):
    allowed = shutil.which("unshare") and subprocess.run([*ALONE, "true"]).returncode == 0
    require(allowed, "a private network namespace (unshare)")
    cases = Path(__file__).with_name("ray_cases.py")
    pytest = [sys.executable, "-m", "pytest", "-q", "--disable-warnings", "--tb=short", cases]
    done = subprocess.run([*ALONE, *pytest], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
