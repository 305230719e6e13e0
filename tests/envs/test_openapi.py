"""OpenAPI documents that are spread over files, or wrong."""

import json

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from reflex_factory.envs.mcp.openapi import ApiConnection, api_server
from reflex_factory.envs.safe_tools import safe_tools
from reflex_factory.schemas.errors import FactoryError
from tests.support import servers
from tests.support.cases import wait

# Tools are only listed, so no request goes here.
BASE = "http://127.0.0.1:9"
HEAD = "openapi: 3.0.3\ninfo: {title: Nursery, version: '1'}\n"
SPLIT = {
    "api.yaml": HEAD
    + """
paths:
  /beds: {$ref: "paths/all beds.yaml"}
  /beds/{bed}:
    parameters: [{name: bed, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
    get: {$ref: paths/show.json}
components:
  schemas: {$ref: schemas/index.yaml}
""",
    "paths/all beds.yaml": """
post:
  operationId: plant
  description: {$ref: plant.md}
  parameters: [{$ref: "../common.yaml#/Day"}]
  requestBody: {$ref: "../common.yaml#/Body"}
  responses: {201: {description: Planted.}}
""",
    "paths/plant.md": "Plant a bed.",
    "paths/show.json": json.dumps({"operationId": "show", "responses": {}}),
    "common.yaml": """
Day: {name: day, in: query, schema: {type: string, enum: [2029-03-04T10:00:00Z]}}
Body: {required: true, content: {application/json: {schema: {$ref: schemas/bed.yaml}}}}
""",
    "schemas/index.yaml": "Id: {type: integer, minimum: 1}",
    "schemas/bed.yaml": """
type: object
required: [example]
example: {$ref: this is data}
properties:
  example: {$ref: plant.yaml}
  note: true
""",
    "schemas/plant.yaml": "properties: {name: {type: string}, bed: {$ref: bed.yaml}}",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


def tools_of(place, base=BASE, headers=None):
    async def listed():
        connection = ApiConnection("api", api_server(str(place), base, headers or {}), 5)
        await connection.open()
        await connection.close()
        return await connection.list_tools()

    return {tool.spec.name: tool.spec for tool in safe_tools(wait(listed()))}


def with_parameter(parameter):
    operation = f"{{operationId: find, parameters: [{parameter}], responses: {{}}}}"
    return f"{HEAD}paths:\n  /plants:\n    get: {operation}\n"


def test_refs_to_files_are_followed_through_nesting_and_cycles(tmp_path, capsys):
    tools = tools_of(write(tmp_path, SPLIT))
    assert tools["show"].parameters["properties"]["bed"] == {"type": "integer", "minimum": 1}
    assert tools["plant"].description == "Plant a bed."
    arguments = tools["plant"].parameters
    assert arguments["required"] == ["example"]
    assert set(arguments["properties"]) == {"day", "example", "note"}
    assert arguments["properties"]["day"]["enum"] == ["2029-03-04T10:00:00Z"]
    plant = arguments["properties"]["example"]["properties"]
    assert plant["name"] == {"type": "string"} and "note" in plant["bed"]["properties"]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("missing", [*SPLIT][1:])
def test_a_missing_file_is_named(tmp_path, missing):
    document = write(tmp_path, SPLIT)
    (tmp_path / missing).unlink()
    with pytest.raises(FactoryError, match=f"{missing} cannot be read"):
        tools_of(document)


def test_what_no_tool_needs_is_named_and_skipped(tmp_path, capsys):
    text = with_parameter("").replace("responses: {}", "responses: {404: {$ref: errors.yaml}}")
    assert [*tools_of(write(tmp_path, {"api.yaml": text + "    psot: {}\n"}))] == ["find"]
    said = capsys.readouterr().err
    assert "errors.yaml cannot be read" in said and "psot under /plants gives no tool" in said


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("../outside.yaml", "outside the document's folder"),
        ("%2e%2e/outside.yaml", "outside the document's folder"),
        ("{folder}/outside.yaml", "outside the document's folder"),
        ("file://{folder}/outside.yaml", "outside the document's folder"),
        ("link.yaml", "outside the document's folder"),
        (".private/keys.yaml", "it is hidden"),
        ("keys.pem", "does not end in"),
        ("#/components/parameters/Gone", "Nothing is at that place"),
        ("#/paths/~1plants/get/parameters/0", "leads back to itself"),
        ("#/paths", "has no end"),
    ],
)
def test_a_ref_reaches_only_the_documents_own_files(tmp_path, reference, cause):
    parameter = "{name: private, in: query}"
    text = with_parameter(json.dumps({"$ref": reference.format(folder=tmp_path)}))
    others = dict.fromkeys(["outside.yaml", "api/.private/keys.yaml", "api/keys.pem"], parameter)
    document = write(tmp_path, {"api/api.yaml": text, **others})
    (tmp_path / "api/link.yaml").symlink_to(tmp_path / "outside.yaml")
    with pytest.raises(FactoryError, match=cause):
        tools_of(document)


def test_a_file_that_refers_to_the_document_opens_a_wider_folder(tmp_path):
    files = {
        "all.yaml": "$ref: api/api.yaml",
        "api/api.yaml": with_parameter("{$ref: ../common.yaml}"),
        "common.yaml": "{name: page, in: query}",
    }
    assert "page" in tools_of(write(tmp_path, files))["find"].parameters["properties"]


def site(files, asked):
    def page(request):
        asked.append(request.headers.get("x-key"))
        return PlainTextResponse(files[request.path_params["name"]])

    return servers.serving(Starlette(routes=[Route("/{name:path}", page)]))


def test_a_document_on_the_web_reaches_its_own_host_and_nothing_else(tmp_path):
    files, asked, asked_elsewhere = dict(SPLIT), [], []
    local = write(tmp_path, {"page.yaml": "{name: page, in: query}"})
    with site(files, asked) as address, site(files, asked_elsewhere) as other:
        assert set(tools_of(f"{address}/api.yaml", address, {"x-key": "k"})) == {"plant", "show"}
        assert set(asked) == {"k"}
        for reference in (f"{other}/common.yaml#/Day", local.as_uri()):
            files["far.yaml"] = with_parameter(json.dumps({"$ref": reference}))
            with pytest.raises(FactoryError, match="you did not name that place"):
                tools_of(f"{address}/far.yaml")
        on_disk = with_parameter(json.dumps({"$ref": f"{other}/common.yaml#/Day"}))
        with pytest.raises(FactoryError, match="you did not name that place"):
            tools_of(write(tmp_path, {"api.yaml": on_disk}))
    assert asked_elsewhere == []


@pytest.mark.parametrize(
    ("parameter", "line"),
    [
        ("{name: page}", "page.yaml: paths./plants.get.parameters.0.in is missing. Add it."),
        ("{name: page, in: body}", "parameters.0.in is 'body', but must be 'query', 'header'"),
        ("{name: page, in: query, schema: {type: int}}", "schema.type is 'int', but must be"),
    ],
)
def test_a_mistake_gets_one_line_with_its_file_and_place(tmp_path, parameter, line):
    files = {"api.yaml": with_parameter("{$ref: page.yaml}"), "page.yaml": parameter}
    with pytest.raises(FactoryError) as raised:
        tools_of(write(tmp_path, files))
    mistake, cure = str(raised.value).splitlines()
    assert line in mistake and cure == "Correct that, so that it is OpenAPI 3.0.3."


def test_versions_that_yaml_reads_as_numbers_are_accepted(tmp_path):
    text = with_parameter("").replace("3.0.3", "3.0").replace("'1'", "1.0")
    assert [*tools_of(write(tmp_path, {"api.yaml": text}))] == ["find"]


def test_aliases_that_stand_for_billions_of_values_are_refused(tmp_path):
    levels = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 11)]
    text = "\n".join([HEAD, "x-0: &a0 [1]", *levels])
    with pytest.raises(FactoryError, match="too large with its aliases written out"):
        tools_of(write(tmp_path, {"api.yaml": text}))
