"""Opens an environment folder with the back end that its env.yaml calls for."""

from pathlib import Path

from reflex_factory.envs.native import NativeDefinition
from reflex_factory.envs.protocol import EnvDefinition, EnvSpec
from reflex_factory.store.user_files import read_yaml


def load_definition(folder: Path) -> EnvDefinition:
    spec = read_yaml(folder / "env.yaml", EnvSpec)
    if spec.mcp is None:
        return NativeDefinition(folder)
    from reflex_factory.envs.mcp.definition import McpDefinition

    return McpDefinition(folder, spec, spec.mcp)
