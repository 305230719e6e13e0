"""Installs the package from a wheel with no extras, and checks that it is light and protects.

Run it as `python .ci/base_install.py`. It needs only the standard library, git and a package index.
"""

import shutil
import subprocess
import sys
import tempfile
import venv
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_MEGABYTES = 120
MOST_DEPENDENCIES = 10


def install_from_wheel(folder: Path) -> Path:
    """Build a wheel, install it in a new virtual environment, and return that environment."""
    source, environment = folder / "source", folder / "venv"
    # A build in the checkout would pack whatever an earlier build left in build/.
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    for name in filter(None, tracked.split("\0")):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name, follow_symlinks=False)
    venv.create(environment, with_pip=True)
    pip = [str(environment / "bin/python"), "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True)
    lock = ["--constraint", str(ROOT / "requirements.lock")]
    subprocess.run([*pip, "install", *lock, *folder.glob("*.whl")], check=True)
    return environment


def check_lightness(environment: Path) -> None:
    """Check the environment's size on disk, pip included, and the count of direct dependencies."""
    megabytes = sum(path.lstat().st_blocks for path in environment.rglob("*")) * 512 / 1e6
    packages = [str(path) for path in environment.glob("lib/python*/site-packages")]
    (ours,) = distributions(name="reflex-factory", path=packages)
    direct = [line for line in ours.requires or [] if "extra ==" not in line]
    print(f"The base install has {megabytes:.0f} MB, and {len(direct)} direct dependencies.")
    assert megabytes < MOST_MEGABYTES and len(direct) <= MOST_DEPENDENCIES


def check_that_a_write_is_held(environment: Path, folder: Path) -> None:
    """Repeat a payment that ran but reported a timeout, and check that it was made only once."""
    sys.path.insert(0, str(ROOT))
    from tests.protect.payments import Payments
    from tests.support.flaky import BareClient

    command = str(environment / "bin/reflex-factory")
    ledger = ["--ledger", str(folder / "ledger.sqlite")]
    payments = Payments(folder / "payments.sqlite")
    payments.queue(error="The request timed out.")
    proxy = [command, "proxy", "--recover", *ledger, "--", *payments.command]
    with BareClient(proxy, cwd=folder) as client:
        replies = [client.call("wire", customer="ada", amount=5) for _ in range(2)]
    holds = subprocess.check_output([command, "holds", "list", *ledger], cwd=folder, text=True)
    print(f"After a timeout and a repeat, payments made: {len(payments.charges)}. Held:\n{holds}")
    assert all(replies) and len(payments.charges) == 1 and "unknown" in holds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        installed = install_from_wheel(Path(scratch))
        check_lightness(installed)
        check_that_a_write_is_held(installed, Path(scratch))
