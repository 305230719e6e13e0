"""Turns the typed, documented functions of a tools.py into tools."""

import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import docstring_parser
from pydantic import BaseModel, Field, PydanticUserError, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.store.hashing import digest
from reflex_factory.store.hidden_output import hiding
from reflex_factory.store.known_keys import keys_around
from reflex_factory.store.text import read_text, shown

VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class FunctionTool:
    """A Python function with the tool description and the argument model made from it."""

    spec: ToolSpec
    function: Callable[..., Any]
    arguments: type[BaseModel]
    # This gives the function's parameter for each field of `arguments`.
    parameter_names: dict[str, str]

    def __call__(self, db: Any, arguments: dict[str, Any]) -> Any:
        return self.function(db, **self.keywords(arguments))

    def keywords(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Validate a call's arguments, and return them as the function's keyword arguments."""
        parsed = self.arguments.model_validate(arguments)
        return {self.parameter_names[field]: value for field, value in parsed}


class _Untitled(GenerateJsonSchema):
    """A schema generator that omits titles, which only repeat the names in every prompt."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def own_functions(module: ModuleType) -> dict[str, Callable[..., Any]]:
    """Return the public functions that a module defines itself, by name."""
    return {
        name: function
        for name, function in vars(module).items()
        if inspect.isfunction(function)
        and function.__module__ == module.__name__
        and not name.startswith("_")
    }


def line_of(function: Callable[..., Any], path: Path) -> str:
    """Return where a function is defined as FILE:LINE, or as FILE if the line is not in `path`."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return shown(path) + (
        f":{code.co_firstlineno}" if code and code.co_filename == str(path) else ""
    )


def load_tools(path: Path) -> dict[str, FunctionTool]:
    """Import a tools.py, and return a tool for each of its public functions."""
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
    """Run a Python file as a new module. An error in it is raised with its line."""
    # It is compiled from text, so that no bytecode is left in the folder or outlives an edit.
    module = ModuleType(f"reflex_environment_{digest(str(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    source = read_text(path)
    try:
        with hiding(keys_around(path.parent)):
            exec(compile(source, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        raise FactoryError(f"{shown(path)}:{line}: {type(error).__name__}: {error}") from error
    return module


def _annotated_texts(hint: Any) -> list[str]:
    """Return the strings and `Doc`s in an `Annotated` type, which pydantic passes over."""
    if get_origin(hint) in (Union, UnionType):
        return [text for member in get_args(hint) for text in _annotated_texts(member)]
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    texts = (getattr(note, "documentation", note) for note in notes)
    return [text for text in texts if isinstance(text, str)]


def _model_field(parameter: inspect.Parameter, hint: Any, documented: str | None) -> Any:
    """Return a parameter's type and field, with every description that its author gave it."""
    default = ... if parameter.default is parameter.empty else parameter.default
    declared = FieldInfo.from_annotated_attribute(hint, default)
    texts = [declared.description, *_annotated_texts(hint), documented]
    # The name is an alias, because pydantic reserves names such as `schema` and `copy`.
    naming = Field(
        alias=declared.alias or parameter.name,
        description=" ".join(dict.fromkeys(filter(None, texts))) or None,
    )
    if isinstance(default, FieldInfo):
        return Annotated[hint, default, naming]
    return Annotated[hint, naming] if default is ... else (Annotated[hint, naming], default)


def function_tool(
    function: Callable[..., Any], where: str, *, takes_db: bool = True
) -> FunctionTool:
    """Return the tool for a function, with a schema made from its types and its docstring.

    With `takes_db`, the first parameter is the database, and no argument. Errors cite `where`.
    """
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
    given = parameters[1:] if takes_db else parameters
    named = [parameter for parameter in given if parameter.kind not in VARIADIC]
    if given and not named:
        raise FactoryError(
            f"{where}: {name} takes only {given[0]}, which tells a model nothing. Name its "
            "parameters, or give the decorator that hides them `functools.wraps`."
        )
    described = {parameter.arg_name: parameter.description for parameter in doc.params}
    try:
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        parameter_names: dict[str, str] = {}
        for index, parameter in enumerate(named):
            if parameter.kind is parameter.POSITIONAL_ONLY:
                raise FactoryError(
                    f"{where}: {name} takes {parameter.name} by position only, and a model gives "
                    "arguments by name. Remove the `/` after it."
                )
            if parameter.name not in hints:
                raise FactoryError(
                    f"{where}: {name} has no type for {parameter.name}. Add one, such as `str`."
                )
            field, hint = f"argument_{index}", hints[parameter.name]
            fields[field] = _model_field(parameter, hint, described.get(parameter.name))
            parameter_names[field] = parameter.name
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
    return FunctionTool(spec, function, arguments, parameter_names)
