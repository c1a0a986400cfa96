"""Another interpreter, with another hash seed, that runs functions for this one.

One worker serves a whole test process. It exits when its standard input closes, which happens
however the parent ends, so none is left behind.
"""

import atexit
import contextlib
import importlib.util
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from typing import IO, Any

from combiner_check.adapters import wire
from combiner_check.errors import HOME, Unsupported, summary
from combiner_check.execute import watchdog

LOAD_SECONDS = 120.0
_INSIDE = "COMBINER_CHECK_WORKER"
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class WorkerLost(Exception):
    """The worker died or hung."""


class Worker:
    def __init__(self, hash_seed: int) -> None:
        if _INSIDE in os.environ:
            raise Unsupported("a check that runs on import cannot start a worker from a worker")
        self.hash_seed = hash_seed
        self.owner = os.getpid()
        # The combiner that it was last sent, and the one that it has been seen to load.
        self.holds: object = None
        self.serves: object = None
        home = os.path.dirname(os.path.dirname(HOME))
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path), home],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONHASHSEED": str(hash_seed), _INSIDE: "1"},
        )
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Threads do the pipe work, so that a worker that stops reading cannot block a timeout.
        self.requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        threading.Thread(target=self._speak, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as stream:
            _relay(stream, self.replies)
        self.replies.put(None)

    def _speak(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError), self.process.stdin as stream:
            while (request := self.requests.get()) is not None:
                pickle.dump(request, stream)
                stream.flush()

    def tell(self, function: Callable[..., Any], *args: Any, answer: bool = False) -> None:
        try:
            payload, files = wire.pack((function, args))
        except Exception as error:
            raise Unsupported(f"it cannot be sent to another process ({summary(error)})") from error
        self.requests.put((payload, files, answer))

    def catch_up(self) -> None:
        """Tests change the path, the folder and the environment, and the worker outlives a test."""
        self.tell(_move_to, list(map(str, sys.path)), os.getcwd(), dict(os.environ))

    def ask(self, function: Callable[..., Any], *args: Any, seconds: float | None = None) -> Any:
        """Call a function there. What it raises is raised here, with its traceback as a note."""
        seconds = seconds or watchdog.STEP_SECONDS
        self.tell(function, *args, answer=True)
        try:
            reply = self.replies.get(timeout=seconds)
        except queue.Empty:
            self.close()
            raise WorkerLost(f"the other process gave no answer in {seconds:g} s") from None
        except BaseException:  # Ctrl-C: its late reply must not answer the next question
            self.close()
            raise
        if reply is None:
            code = self.process.wait()
            self.close()
            raise WorkerLost(f"the other process died with exit code {code}")
        payload, trace = reply
        try:
            value = wire.loads(payload)
        except Exception as error:
            if not trace:
                raise Unsupported(f"its result cannot travel ({summary(error)})") from error
            value = RuntimeError(trace.strip().splitlines()[-1])
        if trace:
            value.add_note(f"In the other process:\n{trace}")
            raise value
        return value

    def close(self) -> None:
        if self.owner == os.getpid():
            self.process.kill()
            self.process.wait()
            self.requests.put(None)


_workers: list[Worker] = []


def worker(hash_seed: int | None = None) -> Worker:
    """This process's worker, started if need be."""
    hash_seed = hash_seed or (2 if os.environ.get("PYTHONHASHSEED") == "1" else 1)
    for known in _workers:
        is_ours = known.owner == os.getpid()  # and not inherited through a fork
        if is_ours and known.hash_seed == hash_seed and known.process.poll() is None:
            return known
    _close()
    _workers.append(Worker(hash_seed))
    return _workers[0]


@atexit.register
def _close() -> None:
    while _workers:
        _workers.pop().close()


def elsewhere(function: Callable[..., Any], *args: Any, hash_seed: int | None = None) -> Any:
    """Call `function(*args)` in another interpreter. Reproductions of `process` failures use it."""
    there = worker(hash_seed)
    there.catch_up()
    return there.ask(function, *args, seconds=LOAD_SECONDS)


def _relay(stream: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(stream))


def serve() -> None:
    """The worker's main loop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    # The pipes move aside, so that a combiner that prints or reads cannot disturb them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def until_parent_ends() -> None:
        _relay(incoming, requests)
        os._exit(0)

    threading.Thread(target=until_parent_ends, daemon=True).start()
    while True:
        payload, files, answer = requests.get()
        reply = _obey(payload, files)
        if answer:
            pickle.dump(reply, outgoing)
            outgoing.flush()


def _move_to(path: list[str], folder: str, variables: dict[str, str]) -> None:
    sys.path[:] = path
    os.environ.clear()
    os.environ.update({**variables, _INSIDE: "1"})
    os.chdir(folder)


def _obey(payload: bytes, files: dict[str, str]) -> tuple[bytes, str]:
    try:
        function, args = load(payload, files)
        value, trace = function(*args), ""
    except (Exception, SystemExit) as error:
        value, trace = error, traceback.format_exc()
        if isinstance(error, SystemExit):
            value = WorkerLost(f"the other process was told to exit ({summary(error)})")
    try:
        return wire.dumps(value), trace
    except Exception as error:
        if trace:
            return b"", trace
        return wire.dumps(Unsupported(f"its result cannot travel ({summary(error)})")), " "


_loaded: dict[str, tuple[str, int]] = {}


def load(payload: bytes, files: dict[str, str]) -> Any:
    """Unpack a value, with the user's modules taken from the very files that the parent has."""
    try:
        for name, file in files.items():
            version = (file, os.stat(file).st_mtime_ns)
            current = getattr(sys.modules.get(name), "__file__", None) == file
            if not current or _loaded.get(name, version) != version:
                import_file(name, file)
            _loaded[name] = version
        return wire.unpack(payload)
    except (Exception, SystemExit) as error:
        raise Unsupported(f"another process cannot load it ({summary(error)})") from error


def import_file(name: str, file: str) -> Any:
    """Import a file under a name that `sys.path` may not lead to."""
    package = name.rpartition(".")[0]
    if package and package not in sys.modules:
        try:
            importlib.import_module(package)
        except ImportError:
            sys.modules[package] = sys.modules[name.partition(".")[0]] = type(sys)(package)
        if getattr(sys.modules.get(name), "__file__", None) == file:
            return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
