"""The rental's functions as an MCP server with no annotations, and as a web API."""

import inspect
import json
import sys
from functools import wraps
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.support import rentals

FUNCTIONS = {
    name: each
    for name, each in vars(rentals).items()
    if inspect.isfunction(each) and not name.startswith("_") and name != "reset"
}


def mcp_server(log=None, said_to_read=()):
    server = MCPServer("rentals", log_level="CRITICAL")

    def served(function):
        @wraps(function)
        async def tool(**arguments):
            if log:
                with Path(log).open("a") as file:
                    file.write(function.__name__ + "\n")
            result = function(**arguments)
            return json.dumps(await result if inspect.isawaitable(result) else result)

        return tool

    for name, function in FUNCTIONS.items():
        hints = ToolAnnotations(read_only_hint=True) if name in said_to_read else None
        server.add_tool(served(function), annotations=hints, structured_output=False)
    return server


def web_api():
    from fastapi import FastAPI
    from fastapi.responses import JSONResponse
    from pydantic import BaseModel

    class Rental(BaseModel):
        bike_id: str
        customer: str

    def rent(rental: Rental):
        """Rent a bike to a customer."""
        return rentals.rent(**dict(rental))

    app = FastAPI(generate_unique_id_function=lambda route: route.name)
    app.add_exception_handler(
        LookupError, lambda _, error: JSONResponse({"detail": str(error)}, 404)
    )
    app.get("/bikes")(rentals.list_bikes)
    app.get("/bikes/{bike_id}")(rentals.get_bike)
    app.put("/bikes/{bike_id}/rate")(rentals.set_rate)
    app.post("/rentals")(rent)
    app.get("/rentals")(rentals.find_rentals)
    app.delete("/rentals/{rental_id}")(rentals.close_rental)
    app.post("/reset", include_in_schema=False)(rentals.reset)
    return app


if __name__ == "__main__":
    mcp_server(next(iter(sys.argv[1:]), None), sys.argv[2:]).run()
