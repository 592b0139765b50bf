"""Reading ahead on another thread."""

import threading
from collections.abc import Generator
from contextlib import closing, suppress
from queue import Empty, Queue


def prefetched[Item](items: Generator[Item], depth: int = 4) -> Generator[Item]:
    """`items`, made up to `depth` ahead by a thread that ends when this generator is closed.

    An error in making them is raised here, after the items that came before it.
    """
    ready: Queue[tuple[Item] | BaseException | None] = Queue(depth)
    abandoned = threading.Event()

    def produce() -> None:
        try:
            with closing(items):
                for item in items:
                    ready.put((item,))
                    if abandoned.is_set():
                        return
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    producer = threading.Thread(target=produce, name="parttrack-reader", daemon=True)
    producer.start()
    try:
        while (entry := ready.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
    finally:
        abandoned.set()
        with suppress(Empty):
            while True:
                ready.get_nowait()
        producer.join()
