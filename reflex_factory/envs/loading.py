"""Opens an environment folder with the back end that its env.yaml calls for."""

from pathlib import Path

from reflex_factory.envs.migrations import read_spec
from reflex_factory.envs.native import NativeDefinition
from reflex_factory.envs.protocol import EnvDefinition, EnvSpec
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.user_files import shown, versioned_yaml

BFCL = "bfcl:"


def write_spec(folder: Path, spec: EnvSpec) -> None:
    write_bytes(folder / "env.yaml", versioned_yaml(spec).encode())


def load_definition(folder: Path) -> EnvDefinition:
    """Back ends are imported when they are needed: some are slow to load, or only for POSIX."""
    spec = read_spec(folder)
    if spec.mcp:
        from reflex_factory.envs.mcp.definition import McpDefinition

        return McpDefinition(folder, spec, spec.mcp)
    if spec.source and spec.source.startswith(BFCL):
        from reflex_factory.envs.imported.bfcl import BfclDefinition

        return BfclDefinition(folder, spec, spec.source.removeprefix(BFCL))
    if spec.source == "envscaler":
        from reflex_factory.envs.imported.envscaler import EnvScalerDefinition

        return EnvScalerDefinition(folder, spec)
    if spec.source:
        raise FactoryError(
            f"{shown(folder / 'env.yaml')}: source must be {BFCL}CATEGORY or envscaler."
        )
    if spec.sandbox:
        from reflex_factory.envs.sandbox.native import SandboxedDefinition

        return SandboxedDefinition(folder, spec)
    return NativeDefinition(folder)


def close_definition(definition: EnvDefinition) -> None:
    """Ends its servers, if it has any, so that another definition may use them."""
    getattr(definition, "close", lambda: None)()
