"""The modules that the proxy and `recover()` import load no heavy library."""

import subprocess
import sys

import pytest

HEAVY = {"pyarrow", "mcp", "fastmcp", "numpy", "pandas", "torch", "litellm", "openai", "httpx2"}
ALWAYS = (
    "envs.results envs.safe_tools store.hashing store.secrets store.scrubbing store.known_keys "
    "store.variables store.dotenv_keys"
)
WITH_AN_ENVIRONMENT = "envs.folders envs.migrations envs.protocol store.user_files"


@pytest.mark.parametrize(
    "modules, unwanted",
    [(ALWAYS, HEAVY | {"ruamel", "yaml", "jsonschema"}), (WITH_AN_ENVIRONMENT, HEAVY)],
)
def test_the_base_install_imports_nothing_heavy(modules, unwanted):
    names = ", ".join(f"reflex_factory.{name}" for name in modules.split())
    program = f"import sys, {names}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not unwanted & {name.partition(".")[0] for name in loaded}
