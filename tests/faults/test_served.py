"""The faults of `env serve` and `proxy`, where the agent and perhaps the server are real."""

from reflex_factory.faults.injector import FaultInjector
from reflex_factory.faults.schedule import scheduled_strike
from reflex_factory.faults.served import served_variant
from reflex_factory.faults.wording import error_text, pool_wordings
from reflex_factory.schemas.messages import Fault
from tests.support.cases import case_set, use, wait


def helpdesk():
    return case_set("helpdesk").definition


def test_its_errors_come_from_the_training_pool():
    variant = served_variant(helpdesk().spec, 0.0, ["transient"], None, 0)
    fault = Fault(family="auth", kind="lasting", cue="permanent")
    texts = {error_text(fault, variant, "{tool}", "{value}", key) for key in range(200)}
    assert len(texts & set(pool_wordings("train")["auth"]["permanent"])) > 30


def test_a_write_can_time_out_at_random_only_on_a_live_server():
    spec = helpdesk().spec
    variant = served_variant(spec, 1.0, ["transient"], None, 0)

    def families(live):
        traits = spec.traits("create_ticket")
        strikes = (scheduled_strike(variant, "write", n, traits, live=live) for n in range(100))
        return {strike.family for strike in strikes}

    assert families(live=True) - families(live=False) == {"timeout", "connection", "execution"}


def test_a_read_back_keeps_the_servers_order():
    definition = helpdesk()

    async def listed(seed):
        variant = served_variant(definition.spec, 0.0, [], "create_ticket:committed", seed)
        inner = definition.open("serve")
        env = FaultInjector(inner, definition.spec, variant, live=True)
        for subject in ("Lamp", "Desk", "Door"):
            await inner.call(use("create_ticket", customer="Zed", subject=subject))
        assert (await env.call(use("create_ticket", customer="Zed", subject="Rug"))).fault
        read = use("list_tickets", customer="Zed")
        return (await env.call(read)).content, (await inner.call(read)).content

    for seed in range(3):
        shown, stored = wait(listed(seed))
        assert shown == stored and "Rug" in shown
