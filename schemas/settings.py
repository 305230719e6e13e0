"""params.yaml, typed. The defaults are the `local` profile; descriptions become its comments."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator

from reflex_factory.schemas.messages import CORE_KINDS, QUIET_KINDS, Kind, Record
from reflex_factory.schemas.records import (
    CONDITIONS,
    FORMAT_VERSION,
    NOISE_KINDS,
    Condition,
    CorrectionStyle,
    FormatVersion,
    NoiseKind,
    RowKind,
    Strategy,
)

DEFAULT_POLICY = "ibm-granite/granite-4.0-350m"
Placement = Literal["system", "latest"]
Algorithm = Literal["orpo", "seed", "noisy", "grpo", "dapo", "reinforce++"]


def _share(value: float) -> float:
    if not 0 <= value <= 1:
        cure = f" For {value:g}%, write {value / 100:g}." if 1 < value <= 100 else ""
        raise ValueError(f"must be between 0 and 1.{cure}")
    return value


def _url(url: str) -> str:
    if not re.fullmatch(r"https?://[^/\s@]+(/\S*)?", url):
        raise ValueError("must be a URL with no password, such as http://localhost:8000/v1.")
    return url


def _pattern(text: str) -> str:
    try:
        if re.fullmatch(text, ""):
            raise ValueError("must not match empty text. Use + in place of *.")
    except re.error as error:
        raise ValueError(f"must be a regular expression: {error}.") from None
    return text


Share = Annotated[float, AfterValidator(_share)]
Url = Annotated[str, AfterValidator(_url)]
Count = Annotated[int, Field(ge=1)]
CountOrZero = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]


class Section(Record):
    model_config = ConfigDict(use_attribute_docstrings=True, allow_inf_nan=False)


class Sampling(Section):
    temperature: Amount | None = 0.0
    """0 is greedy; null leaves it to the provider."""
    top_p: Share | None = None
    """Nucleus sampling; null leaves it to the provider."""
    max_tokens: Count = 1024
    """Longest reply. A reply that is cut off ends its episode as a failure."""
    extra_body: dict[str, Any] = {}
    """Sent with each request. The embedded engine reads `chat_template_kwargs` from it."""
    concurrency: Count = 32
    """Episodes in flight; for the embedded engine, the batch size."""


class ModelSettings(Sampling):
    name: str
    """LiteLLM's name (`openai/NAME` for any compatible server), or `local/HF_ID_OR_PATH`."""
    api_base: Url | None = None
    """The endpoint's URL, such as http://localhost:8000/v1."""
    api_key_env: str | None = None
    """The variable that holds the key; null means the provider's usual one."""
    revision: str | None = None
    """Change it when other weights are served under this name, to stop reusing cached replies."""
    send_reasoning: bool = False
    """Send earlier reasoning back, as some providers require."""
    check_tools: bool = True
    """Try one tool round trip before sampling."""
    timeout: Positive = 120.0
    """Seconds allowed for one request."""
    retries: CountOrZero = 4
    """Further tries after an outage or a rate limit."""
    requests_per_minute: Positive | None = None
    """A limit over all workers; roles with one name and api_base share it."""
    tokens_per_minute: Positive | None = None
    """The same for prompt and completion tokens."""
    price: tuple[Amount, Amount] | None = None
    """Dollars per million prompt and completion tokens; null takes LiteLLM's list price."""

    @field_validator("name")
    @classmethod
    def _has_name(cls, name: str) -> str:
        if not name.strip() or name.endswith("/"):
            raise ValueError("must name a model, such as openai/gpt-4.1-mini or local/ORG/MODEL.")
        return name

    @field_validator("api_key_env")
    @classmethod
    def _is_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("must be a variable's name, such as MY_KEY. Put the key in .env.")
        return name

    @property
    def embedded(self) -> bool:
        return self.name.startswith("local/")

    def identity(self) -> dict[str, Any]:
        """The settings that can change a reply. The others never make data stale."""
        return self.model_dump(
            exclude={
                "api_key_env",
                "concurrency",
                "timeout",
                "retries",
                "check_tools",
                "price",
                "requests_per_minute",
                "tokens_per_minute",
                "tasks",
                "strategy",
            }
        )


class PoolMember(ModelSettings):
    tasks: Count | None = None
    """Most tasks per environment for this model, if it is slow or costly."""
    strategy: Strategy | None = None
    """An inference-time strategy, such as reflexion (see docs/evaluation.md)."""


class Roles(Section):
    pool: list[PoolMember] = Field(
        default=[
            PoolMember(name=f"local/{DEFAULT_POLICY}", max_tokens=128),
            PoolMember(name="local/HuggingFaceTB/SmolLM2-360M-Instruct", max_tokens=64, tasks=1),
        ],
        min_length=1,
    )
    """The models whose successes and failures are paired. Each takes the keys under `policy`."""
    policy: ModelSettings = ModelSettings(name=f"local/{DEFAULT_POLICY}", max_tokens=128)
    """The frozen behaviour policy, which writes every training row."""
    analyzer: ModelSettings | None = None
    """Writes the skills when `mine.analyzer` is llm."""
    judge: ModelSettings | None = None
    """Optional. Scores detection; runs on which it and the verifier disagree are not paired."""
    builder: ModelSettings | None = None
    """Optional. Writes `environments.build` and mends broken plans; give it 8192 max_tokens."""
    user: ModelSettings | None = None
    """Optional. Writes UR corrections and noisy users, which otherwise come from templates."""


class Splits(Section):
    sft: Share = 0.6
    rl: Share = 0.1
    dev: Share = 0.1
    test: Share = 0.2

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if abs(self.sft + self.rl + self.dev + self.test - 1) > 1e-6 or not self.sft * self.test:
            raise ValueError("must add up to 1, with sft and test above 0.")
        return self


class EnvironmentSettings(Section):
    builtins: bool | list[str] = ["helpdesk", "warehouse", "calendar", "banking", "deployments"]
    """The built-in environments to use beside your own; true means all, and false none."""
    only: list[str] = []
    """If not empty, these ids are used and no others."""
    build: dict[Annotated[str, Field(pattern=r"^[^\W_][\w-]*$")], str] = {}
    """Ids and topics, such as {vet: a veterinary clinic}, for `models.builder` to write."""
    held_out: list[str] = ["banking", "deployments"]
    """Never mined or trained on. Their tasks are all dev or test."""
    tasks: Count = 60
    """Most tasks per environment."""
    splits: Splits = Splits()
    """Shares of tasks, assigned by a stable hash."""
    max_calls: Count = 6
    """Tool calls allowed in one episode."""


class LogSettings(Section):
    files: list[str] = []
    """Agent logs, or folders of them. Their errors become faults, and their recoveries skills."""
    hide: list[Annotated[str, AfterValidator(_pattern)]] = []
    """Regular expressions for what else to scrub, beside keys and personal details."""
    min_recoveries: Count = 2
    """How often the logs must show a recovery for it to become a skill."""


class FaultSettings(Section):
    rate: Share = 0.2
    """Chance of a transient fault on each further call of a faulted training run."""
    variants: Count = 3
    """Faulted variants per task, each with a fault on the task's path."""
    kinds: list[Kind] = Field(default=list(CORE_KINDS), min_length=1)
    """Consequences to inject, in equal numbers. docs/faults.md lists all fourteen."""
    user_noise: list[NoiseKind] = []
    """Kinds of noisy user for the training tasks, which get one such variant each."""
    evaluation_kinds: list[Kind] = list(QUIET_KINDS)
    """Further kinds, for the dev and test tasks only."""
    evaluation_user_noise: list[NoiseKind] = list(NOISE_KINDS)
    """Kinds of noisy user for the dev and test tasks."""
    families: Literal["auto", "uniform", "observed"] = "auto"
    """Equal shares, or those in your logs (else the paper's). auto is observed if you have logs."""
    spare_recovery: bool = True
    """Calls made to recover from a fault meet no new one."""


class StrategySettings(Section):
    rounds: Count = 3
    """Further attempts that retry, reflexion and control get."""
    memory: Count = 3
    """Lessons that reflexion carries."""
    expel_tasks: Count = 16
    """Training cases from which expel gathers its insights and examples."""
    skill_files: list[str] = []
    """Skill libraries for the skills strategy, beside the workspace's own."""
    guard_rules: str | None = None
    """A rules file for the guard strategy; null learns them from the tasks that are not scored."""


class SampleSettings(Section):
    tasks: Count | None = 11
    """Most sft tasks per environment that the pool runs; null means all."""
    trials: Count = 1
    """Runs per model and variant. More than 1 needs a temperature above 0."""
    max_excluded: Share = 0.05
    """The share of episodes that outages may cost before a gate fails."""


class PairSettings(Section):
    min_tasks: Count = 5
    """An environment with pairs from fewer tasks is skipped and named."""
    reflexion_rounds: CountOrZero = 1
    """Reflexion retries for a variant that no pool member solved."""
    reflexion_variants: CountOrZero | None = 2
    """Most variants per environment that get those retries; null means all."""
    reference_fallback: bool = True
    """If they fail too, take the reference plan, run under the same faults, as the success."""


class MineSettings(Section):
    analyzer: Literal["contrast", "llm"] = "contrast"
    """An algorithm over what the two runs did, or the model in `models.analyzer`."""
    placement: Placement = "latest"
    """Where the policy sees a skill: in the system prompt, or as the newest message."""
    replays: Count = 3
    """Most failure snapshots from which a skill is replayed, with and without it."""
    pairs_per_prompt: Count = 12
    """Pairs that the llm analyzer reads at once."""


class SynthesizeSettings(Section):
    kinds: list[RowKind] = Field(default=["SR", "KR", "UR", "OWN"], min_length=1)
    """Rows to write. OWN rows are the policy's own verified runs."""
    sr: Count | None = 10
    """Most SR rows tried per environment; null means one per faulted pair."""
    kr: Count | None = 28
    """Most KR rows tried per environment; null means one per faulted variant."""
    ur: Count | None = 8
    """Most UR rows tried per environment; null means one per faulted pair."""
    own: Count | None = 18
    """Most OWN rows tried per environment; null means one per variant that needs no skill."""
    attempts: Count = 1
    """Tries per row. More than 1 needs a policy temperature above 0."""
    corrections: list[CorrectionStyle] = Field(
        default=["direct", "hint", "ambiguous", "wrong"], min_length=1
    )
    """Styles of user correction, used in turn."""
    min_yield: Share = 0.05
    """The gate fails if a smaller share of tried rows passes the verifier."""


class CorpusSettings(Section):
    near_duplicate: Share = 0.8
    """Word overlap (Jaccard) from which a text repeats an evaluation task with the same values."""


class ResftSettings(Section):
    model: str = DEFAULT_POLICY
    """The weights to train: a Hugging Face id or a folder."""
    kinds: list[RowKind] = ["SR", "KR", "UR", "OWN"]
    """The corpus rows to train on. Leave a kind out for an ablation."""
    unverified: list[str] = []
    """ShareGPT or messages files, or folders of them, to train on too. No gate checks them."""
    method: Literal["lora", "full"] = "lora"
    """Train a LoRA adapter, or every weight. ORPO goes on in the same way."""
    lora_rank: Count = 16
    """The adapter's rank; its alpha is twice this."""
    lora_layers: Count | None = 16
    """Adapt only this many top layers, which saves time and memory; null means all."""
    learning_rate: Positive = 5e-4
    """The peak of a cosine schedule."""
    warmup: Annotated[Share, Field(lt=1)] = 0.1
    """Share of the steps spent reaching that peak."""
    weight_decay: Amount = 0.0
    """AdamW's weight decay."""
    epochs: Count = 1
    """Passes over the corpus."""
    batch_size: Count = 4
    """Rows per forward pass."""
    accumulation: Count = 1
    """Forward passes per update, over all processes."""
    max_length: Count = 4096
    """Longer rows are left out and counted, never cut."""
    share_prefix: bool = True
    """Batch rows by environment, and compute the tokens that they share once."""
    gradient_checkpointing: bool = False
    """Trade time for memory."""

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        if not self.kinds and not self.unverified:
            raise ValueError("has nothing to train on. Fill resft.kinds or resft.unverified.")
        return self


class OrpoSettings(Section):
    algorithm: Algorithm = "orpo"
    """orpo, or a baseline: seed, noisy, grpo, dapo or reinforce++ (see docs/training.md)."""
    steps: CountOrZero = 6
    """Rounds of rollouts; 0 leaves ORPO out."""
    tasks_per_step: Count = 2
    """Groups in a step, over all processes. Each is one task of the rl split."""
    group_size: Annotated[int, Field(ge=2)] = 8
    """Rollouts of a task, whose rewards are compared (G)."""
    faulted_share: Share = 0.75
    """The share of a group that meets faults (nu)."""
    updates_per_step: Count = 1
    """Passes over a step's rollouts. Clipping acts from the second one on."""
    learning_rate: Positive = 3e-5
    """Constant, with AdamW. A full fine-tune needs about 1e-6."""
    clip: Share = 0.2
    """How far a token's probability ratio may move (epsilon)."""
    kl_weight: Amount = 0.01
    """The pull toward the ReSFT checkpoint (lambda_kl)."""
    opd_weight: Amount = 0.01
    """The pull toward the policy with the skill in context (lambda_opd); 0 turns OPD off."""
    gate: bool = True
    """False weighs every token alike in OPD."""
    gate_sharpness: Positive = 5.0
    """How sharply the gate favours the tokens that the skill makes likelier (beta)."""
    placement: Placement | None = None
    """Where the teacher sees a skill; null means as in `mine.placement`."""
    skill_files: list[str] = []
    """Further skill libraries for the teacher, as JSON Lines in the paper's format."""
    borrow_skills: bool = False
    """An environment with no skill takes those of others that fit its tools."""
    temperature: Positive = 0.7
    """Of the rollouts, and of every log-probability."""
    top_p: Share = 1.0
    """Nucleus sampling of the rollouts."""
    max_tokens: Count = 96
    """Longest turn."""
    max_length: Count = 4096
    """A rollout that grows longer ends as a failure."""
    batch_size: Count = 8
    """Rollouts per forward pass. It must divide group_size."""
    share_prefix: bool = True
    """Compute the tokens that a pass's turns share once."""
    gradient_checkpointing: bool = False
    """Trade time for memory."""
    rollouts: Literal["embedded", "vllm"] = "embedded"
    """What samples the rollouts. FSDP and DeepSpeed need vllm."""
    vllm_url: Url | None = None
    """A vLLM server that accepts weights from TRL; null runs vLLM on the training GPUs."""
    vllm_memory: Share = 0.3
    """The share of each training GPU that vLLM then takes."""

    @model_validator(mode="after")
    def _whole_batches(self) -> Self:
        if self.group_size % self.batch_size:
            raise ValueError("has a batch_size that does not divide group_size. Change either.")
        return self


class LaunchSettings(Section):
    processes: Count = 1
    """Training processes on this machine: one per GPU, or several on its CPUs."""
    accelerate_config: str | None = None
    """An Accelerate config file, for FSDP, DeepSpeed or several machines. Replaces `processes`."""
    save_minutes: Amount = 1.0
    """Time between the saves from which a stopped training resumes."""


class EvaluateSettings(Sampling):
    max_tokens: Count = 128
    """Longest reply. A reply that is cut off ends its episode as a failure."""
    split: Literal["dev", "test"] = "test"
    """Tune on dev; report test."""
    conditions: list[Condition] = Field(default=list(CONDITIONS), min_length=1)
    """No noise, faults that show as errors, faults that do not, and noisy users."""
    episodes: Count | None = 64
    """Most variants per condition on the most held-out tasks there are; null means all."""
    noise_episodes: Count | None = 21
    """A lower limit for the quiet and user_noise conditions; null means none."""
    unseen_task_episodes: CountOrZero | None = 12
    """Clean and faulted variants of trained environments, when others are held out."""
    trials: Count = 1
    """Runs per variant. More than 1 needs a temperature above 0."""
    strategies: list[Strategy] = []
    """Each is scored with the base weights, as base+STRATEGY."""
    also: dict[str, str] = {}
    """Other weights to score on the same cases, by name, such as {grpo: runs/grpo}."""

    @field_validator("also")
    @classmethod
    def _own_names(cls, also: dict[str, str]) -> dict[str, str]:
        if taken := sorted({"base", "resft", "orpo"} & set(also)):
            raise ValueError(f"uses {taken[0]}, which is the pipeline's. Choose another name.")
        return also


class Budget(Section):
    calls: CountOrZero | None = None
    """Model calls. Cached replies and training's own rollouts are not counted."""
    tokens: CountOrZero | None = None
    """Prompt and completion tokens. Requests that are in flight at the limit still finish."""
    dollars: Amount | None = None
    """By each model's `price`."""


def _schedule(schedule: int | str) -> int | str:
    if schedule < 10 if isinstance(schedule, int) else len(schedule.split()) != 5:
        raise ValueError('must be five cron fields, such as "0 3 * * *", or 10 or more seconds.')
    return schedule


Schedule = Annotated[int | str, AfterValidator(_schedule)] | None


class Schedules(Section):
    factory: Schedule = "0 2 * * 0"
    """The whole factory: cron fields, seconds between runs, or null for the UI only."""
    remine: Schedule = "0 * * * *"
    """The same for looking at the tools, and mining again what their changes broke."""
    remine_trains: bool = False
    """After such a change, also train and evaluate."""
    timezone: str = "UTC"
    """Of the cron fields, such as Europe/Berlin."""


class Workers(Section):
    ray_address: str | None = None
    """auto, or HOST:PORT of a Ray cluster that this machine is a node of; null works locally."""
    shards: Count = 8
    """Environments that are worked on at once."""


class Settings(Section):
    format_version: FormatVersion = FORMAT_VERSION
    """The layout of this file."""
    seed: int = 0
    """Fixes faults, sampling and training."""
    models: Roles = Roles()
    """Each role has its own endpoint, key and sampling settings."""
    environments: EnvironmentSettings = EnvironmentSettings()
    logs: LogSettings = LogSettings()
    faults: FaultSettings = FaultSettings()
    strategies: StrategySettings = StrategySettings()
    sample: SampleSettings = SampleSettings()
    pair: PairSettings = PairSettings()
    mine: MineSettings = MineSettings()
    synthesize: SynthesizeSettings = SynthesizeSettings()
    corpus: CorpusSettings = CorpusSettings()
    resft: ResftSettings = ResftSettings()
    orpo: OrpoSettings = OrpoSettings()
    launch: LaunchSettings = LaunchSettings()
    """Where both trainers run. A change here makes nothing stale."""
    evaluate: EvaluateSettings = EvaluateSettings()
    budget: Budget = Budget()
    """The most that one run may spend. The next run goes on from where it stopped."""
    schedules: Schedules = Schedules()
    """For `reflex-factory serve`."""
    workers: Workers = Workers()
    """Where the data stages run. A change here makes nothing stale."""

    @field_validator("environments")
    @classmethod
    def _has_builder(cls, section: EnvironmentSettings, info: Any) -> EnvironmentSettings:
        models = info.data.get("models")
        if section.build and models and models.builder is None:
            raise ValueError("has topics to build. Set models.builder.")
        return section

    @field_validator("mine")
    @classmethod
    def _has_analyzer(cls, mine: MineSettings, info: Any) -> MineSettings:
        models = info.data.get("models")
        if mine.analyzer == "llm" and models and models.analyzer is None:
            raise ValueError("uses the llm analyzer. Set models.analyzer, or use contrast.")
        return mine
