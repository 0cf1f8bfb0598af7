"""Says how the download of a model's weights is going, whichever library fetches them."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

LOOK_SECONDS = 1
MB = 10**6


@dataclass(frozen=True)
class Download:
    model: str
    received: int  # bytes
    total: int
    seconds_left: float | None

    def __str__(self) -> str:
        if self.total < MB:  # only the small files that describe a model, or nothing yet
            return f"Starting to download {self.model}, which is needed only once."
        sizes = f"{self.received / MB:,.0f} of {self.total / MB:,.0f} MB"
        left = "" if self.seconds_left is None else f", {_in_words(self.seconds_left)} left"
        return f"Downloading {self.model}, which is needed only once: {sizes}{left}."


def _in_words(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(5, 5 * round(seconds / 5))} seconds"
    return f"about {seconds / 60:.0f} minutes" if seconds < 90 * 60 else f"about {seconds / 3600:.1f} hours"


Show = Callable[[Download | None], None]
_show: Show | None = None


def show_downloads_with(show: Show) -> None:
    """It is called every second of this process's downloads, and then with None, in a thread of its own."""
    global _show
    _show = show


@contextmanager
def downloading(model: str) -> Iterator[type["tqdm"]]:
    """Gives a kind of progress bar for the library to count bytes with, as its `tqdm_class`.

    Standard error gets a line for each tenth that arrives.
    """
    from tqdm import tqdm

    counters: list[tqdm] = []

    class Counter(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})
            if options.get("unit") == "B":
                counters.append(self)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0

    ended = threading.Event()
    reporter = threading.Thread(target=_report, args=(model, counters, ended, _show), daemon=True)
    reporter.start()
    try:
        yield Counter
    finally:
        ended.set()
        reporter.join()


def _report(model: str, counters: list["tqdm"], ended: threading.Event, show: Show | None) -> None:
    from tqdm import tqdm

    began, had, said = 0.0, 0, None
    while not ended.wait(LOOK_SECONDS):
        # The weights dwarf the other files, and the hub counts them twice: as they arrive, and as written.
        received = max((counter.n for counter in counters), default=0)
        total = max((counter.total or 0 for counter in counters), default=0)
        if had < MB:  # the speed is that since the weights began to flow
            began, had = time.monotonic(), received
        speed = (received - had) / max(time.monotonic() - began, LOOK_SECONDS)
        download = Download(model, received, total, max(total - received, 0) / speed if speed > 0 else None)
        if show:
            show(download)
        if (step := (10 * received // total if total >= MB else -1, speed > 0)) != said:
            said = step
            tqdm.write(str(download), sys.stderr)
    if show:
        show(None)
