"""The conformance suite. Its public interface is the ``paddle-conform`` command."""

__all__: list[str] = []
