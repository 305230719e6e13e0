"""One tool round trip. Behind a server with no tool parser, every episode would "fail"."""

from reflex_factory.models.hub import ManagedModel
from reflex_factory.models.protocol import Request
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError
from reflex_factory.schemas.messages import Message, ToolSpec

WEATHER = ToolSpec(
    name="get_weather",
    description="Get the current weather in a city.",
    parameters={"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


async def calls_tools(model: ManagedModel) -> bool:
    messages = [Message(role="user", content="Use get_weather to find the weather in Lima.")]
    try:
        reply = await model.reply(Request(messages, [WEATHER]))
        if not reply.tool_calls:
            # The user will mend the server and try again.
            await model.forget(Request(messages, [WEATHER]))
            return False
        results = [Message(role="tool", content='{"celsius": 19}')] * len(reply.tool_calls)
        await model.reply(Request([*messages, reply, *results], [WEATHER]))
    except ModelUnavailableError as error:
        raise FactoryError(
            f"No reply from {error}\nCheck that the server is up, serves this model and accepts "
            "tools."
        ) from error
    return True
