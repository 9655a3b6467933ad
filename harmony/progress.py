"""Progress of slow work, for whoever is listening on this thread."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Within the block, `listener` is told what is being done and what share of it is."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def current() -> Listener:
    """This thread's listener, or one that ignores what it is told."""
    return _listener.get() or (lambda what, share: None)


def each[T, R](what: str, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """A function's result for each item. What it reports itself counts within that item's share."""
    report, reached = current(), 0.0
    results: list[R] = []

    def within(_: str, share: float) -> None:
        nonlocal reached
        reached = max(reached, (len(results) + share) / len(items))
        report(f"{what} ({len(results) + 1} of {len(items)})" if len(items) > 1 else what, reached)

    with listening(within):
        for item in items:
            within(what, 0)
            results.append(function(item))
    return results
