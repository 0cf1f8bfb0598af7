"""A process that decodes video and computes flow for another. It loads neither torch nor Django.

Threads would not do: they share Python's lock with the one that must keep the GPU supplied.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

import cv2

T = TypeVar("T")

# Starting one costs more than most calls, so they are kept. They end with this process, even if it is killed.
_idle: deque["subprocess.Popen[bytes]"] = deque()


def in_helper(function: Callable[..., Iterable[T]], *arguments: Any) -> list[T]:
    """All that the function yields. Each thread that is waiting here has a helper to itself."""
    request, helper = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL), _borrowed()
    assert helper.stdin and helper.stdout
    try:
        helper.stdin.write(request)
        helper.stdin.flush()
        answer = pickle.load(helper.stdout)
    except BaseException as error:
        _stop(helper)
        if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
            raise OSError("A process that was reading video died, perhaps for lack of memory.") from error
        raise
    _idle.append(helper)
    if isinstance(answer, Exception):
        raise answer
    return answer


def dismiss_helpers() -> None:
    """Those that are idle."""
    with suppress(IndexError):
        while True:
            _stop(_idle.pop())


def _borrowed() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (helper := _idle.pop()).poll() is not None:
            _stop(helper)
        return helper
    # Not multiprocessing, which would run the caller's main module again, with all that it imports.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    )


def _stop(helper: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), helper:
        helper.kill()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to act on
    cv2.setNumThreads(1)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that a library prints is taken for an answer
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), answers:
        while True:
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


def _answer(function: Callable[..., Iterable[T]], arguments: tuple[Any, ...]) -> list[T] | Exception:
    try:
        return list(function(*arguments))
    except Exception as error:
        return error


if __name__ == "__main__":
    _serve()
