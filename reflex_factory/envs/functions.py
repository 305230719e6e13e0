"""Turns the typed, documented functions of a tools.py into tools."""

import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

import docstring_parser
from pydantic import BaseModel, Field, PydanticUserError, create_model
from pydantic.json_schema import GenerateJsonSchema

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.store.hashing import digest
from reflex_factory.store.user_files import read_text, shown


@dataclass(frozen=True)
class FunctionTool:
    spec: ToolSpec
    function: Callable[..., Any]
    arguments: type[BaseModel]

    def __call__(self, db: Any, arguments: dict[str, Any]) -> Any:
        return self.function(db, **self.keywords(arguments))

    def keywords(self, arguments: dict[str, Any]) -> dict[str, Any]:
        fields = self.arguments.model_fields
        parsed = self.arguments.model_validate(arguments)
        return {str(fields[name].alias): value for name, value in parsed}


class _Untitled(GenerateJsonSchema):
    """Titles repeat the names, and every prompt would pay for them."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def own_functions(module: ModuleType) -> dict[str, Callable[..., Any]]:
    return {
        name: function
        for name, function in vars(module).items()
        if inspect.isfunction(function)
        and function.__module__ == module.__name__
        and not name.startswith("_")
    }


def line_of(function: Callable[..., Any], path: Path) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return shown(path) + (
        f":{code.co_firstlineno}" if code and code.co_filename == str(path) else ""
    )


def load_tools(path: Path) -> dict[str, FunctionTool]:
    module = import_file(path)
    tools = {
        name: function_tool(function, line_of(function, path))
        for name, function in own_functions(module).items()
    }
    if not tools:
        raise FactoryError(
            f"{shown(path)} has no tools. Add a function such as `def find(db, name: str)`."
        )
    return tools


def import_file(path: Path) -> ModuleType:
    # Compiled from text, so that no bytecode is left in the folder or outlives an edit.
    module = ModuleType(f"reflex_environment_{digest(str(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    source = read_text(path)
    try:
        exec(compile(source, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        raise FactoryError(f"{shown(path)}:{line}: {type(error).__name__}: {error}") from error
    return module


def function_tool(
    function: Callable[..., Any], where: str, *, takes_db: bool = True
) -> FunctionTool:
    name = function.__name__
    doc = docstring_parser.parse(inspect.getdoc(function) or "")
    parameters = list(inspect.signature(function).parameters.values())
    if not doc.description:
        raise FactoryError(f"{where}: {name} has no docstring. Add one: the model reads it.")
    has_db = parameters and parameters[0].name == "db"
    if takes_db and (not has_db or inspect.iscoroutinefunction(function)):
        raise FactoryError(
            f"{where}: {name} must be a plain function with `db` as its first parameter."
        )
    described = {parameter.arg_name: parameter.description for parameter in doc.params}
    try:
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        for index, parameter in enumerate(parameters[takes_db:]):
            if parameter.name not in hints:
                raise FactoryError(
                    f"{where}: {name} has no type for {parameter.name}. Add one, such as `str`."
                )
            default = ... if parameter.default is parameter.empty else parameter.default
            # Aliased, because pydantic reserves names such as `schema` and `copy`.
            field = Field(default, alias=parameter.name, description=described.get(parameter.name))
            fields[f"argument_{index}"] = (hints[parameter.name], field)
        arguments = create_model(name, **fields)
        schema = arguments.model_json_schema(schema_generator=_Untitled)
    except (NameError, PydanticUserError) as error:
        raise FactoryError(
            f"{where}: the types of {name} give no JSON schema ({str(error).splitlines()[0]}). "
            "Use str, int, float, bool, Literal, or lists and dicts of those."
        ) from error
    del schema["title"]
    spec = ToolSpec(
        name=name, description=doc.description.strip(), parameters={"type": "object", **schema}
    )
    return FunctionTool(spec, function, arguments)
