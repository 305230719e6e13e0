"""A task under one variant's noise: the unit that is run, verified and replayed."""

from dataclasses import dataclass

from reflex_factory.envs.protocol import EnvDefinition, Environment
from reflex_factory.episodes.loop import Context, Episode, answer_call, run_episode
from reflex_factory.episodes.users import ScriptedUser
from reflex_factory.faults.injector import FaultInjector
from reflex_factory.models.protocol import Model
from reflex_factory.schemas.errors import ServerUnavailableError
from reflex_factory.schemas.messages import Message, ToolSpec
from reflex_factory.schemas.records import Snapshot, Task, Trajectory, Variant


@dataclass(frozen=True)
class Start:
    """A point inside an earlier episode."""

    messages: list[Message]
    snapshot: Snapshot


@dataclass(frozen=True)
class Case:
    definition: EnvDefinition
    task: Task
    variant: Variant
    max_calls: int

    def open(self) -> Environment:
        return FaultInjector(self.definition.open(self.task.id), self.definition.spec, self.variant)

    @property
    def tools(self) -> list[ToolSpec]:
        return self.definition.open(self.task.id).tools

    def opening(self) -> list[Message]:
        prompt = self.definition.spec.system_prompt
        system = [Message(role="system", content=prompt)] if prompt else []
        return [*system, Message(role="user", content=self.task.instruction)]

    async def run(
        self,
        model: Model,
        *,
        label: str | None = None,
        start: Start | None = None,
        context: Context = list,
        sample: int = 0,
    ) -> Trajectory:
        """`label` tells this run from others of the case; the model's name is the default."""
        env = self.open()
        history = start.messages if start else self.opening()
        user = ScriptedUser(self.task)
        verdict = None
        try:
            if start:
                await env.restore(start.snapshot)
            limit = self.definition.spec.max_calls or self.max_calls
            episode = await run_episode(env, model, user, history, limit, context, sample)
            if episode.exclusion is None:
                verdict = await self.definition.verdict(self.task, episode.messages, env)
        except ServerUnavailableError as error:
            episode = Episode(history, "excluded", str(error))
        return Trajectory(
            id=f"{self.variant.id}/{label or model.name}#{sample}",
            env_id=self.task.env_id,
            task_id=self.task.id,
            variant_id=self.variant.id,
            model=model.name,
            messages=episode.messages,
            outcome=episode.outcome,
            success=verdict.passed if verdict else None,
            verdict=verdict,
            exclusion=episode.exclusion,
        )

    async def _replay(self, env: Environment, messages: list[Message]) -> list[Message]:
        """What the calls give when they are made again."""
        user, results = ScriptedUser(self.task), []
        for index, message in enumerate(messages):
            for call in message.tool_calls:
                results.append(await answer_call(env, call, user.withheld_tools(messages[:index])))
        return results

    async def start_after(self, messages: list[Message]) -> Start:
        env = self.open()
        await self._replay(env, messages)
        return Start(messages, await env.snapshot())

    async def replays_to_pass(self, messages: list[Message]) -> bool:
        """Runs the calls again from the initial state. Results must match and the verifier pass."""
        env = self.open()
        if await self._replay(env, messages) != [each for each in messages if each.role == "tool"]:
            return False
        return (await self.definition.verdict(self.task, messages, env)).passed
