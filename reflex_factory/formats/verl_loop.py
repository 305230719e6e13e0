from reflex_factory.export.verl_loop import ReflexAgentLoop

__all__ = ["ReflexAgentLoop"]
