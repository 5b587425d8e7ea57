"""The inside of a worker process: it makes one object, and calls that object's methods on request."""

from __future__ import annotations

import json
import os
import pickle
import signal
import threading
import time
from io import BufferedReader
from pkgutil import resolve_name
from typing import IO, Any, Literal

from cs61cuda.errors import BackendError, CourseError

#: "pickle" is fast for arrays, but only "json" is safe to read from a process that runs a student's code.
Encoding = Literal["json", "pickle"]

_MAX_JSON_BYTES = 64 << 20
_SECONDS_BETWEEN_LOOKS = 0.5


def send(message: Any, stream: IO[bytes], encoding: Encoding) -> None:
    if encoding == "pickle":
        pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    else:
        stream.write(json.dumps(message, default=str).encode() + b"\n")
    stream.flush()


def receive(stream: IO[bytes], encoding: Encoding) -> Any:
    return pickle.load(stream) if encoding == "pickle" else json.loads(stream.readline(_MAX_JSON_BYTES))


def _end_with_parent(requests: BufferedReader, reading: threading.Lock) -> None:
    """Ends the process when its parent goes away, even in the middle of a request."""
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        with reading:
            if not requests.peek(1):
                os._exit(0)


def serve(service: str, encoding: Encoding) -> None:
    """`service` names a class, as "module:Class". The first request must be for `__init__`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what an interrupt stops.
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    reading = threading.Lock()
    threading.Thread(target=_end_with_parent, args=[incoming, reading], daemon=True).start()
    instance = None
    while True:
        try:
            with reading:
                method, args = receive(incoming, encoding)
        except Exception:  # The parent has gone, or has sent what cannot be read.
            os._exit(0)
        reply: dict[str, Any] = {"value": None}
        try:
            if method == "__init__":
                instance = resolve_name(service)()
            else:
                reply = {"value": getattr(instance, method)(*args)}
        except CourseError as error:
            reply = {"error": error}
        except Exception as error:
            reply = {"error": BackendError(f"{type(error).__name__}: {error}.")}
        send(reply, replies, encoding)
