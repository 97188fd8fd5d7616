"""Run independent pieces of work here, or on the workers of a Dask cluster."""

import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from genejury.errors import InputError
from genejury.parallel.threads import thread_limit

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 4.0
_FIRST_WORKER_SECONDS = 4.0
_REPLACEMENT_SECONDS = 120.0  # for a worker to come back once all are gone
_POLL_SECONDS = 1.0
_TASKS_PER_THREAD = 4

_opening = threading.Lock()


def map_cluster(
    work: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Iterable[Item],
    cluster: Any = None,
) -> Generator[Result, None, None]:
    """Yield `work(shared, item)` in the order of `items`. Closing it cancels what is left.

    `cluster` is None to work here, a scheduler's address, a `distributed.Client`, or what
    `connect` gave. Under one `connect`, the same `shared` object goes to each worker only once, so
    it must not change. A worker's threads use it at the same time.
    """
    with connect(cluster) as connection:
        if connection is None:
            yield from (work(shared, item) for item in items)
        else:
            yield from connection.map(work, shared, items)


@contextmanager
def connect(cluster: Any) -> Iterator["Connection | None"]:
    """Reach a cluster and check its workers, or refuse. On leaving, they drop what was sent."""
    if cluster is None or isinstance(cluster, Connection):
        yield cluster
        return
    with ExitStack() as stack:
        connection = Connection(_client_of(cluster, stack))
        stack.callback(connection.release)
        connection.check_workers(_FIRST_WORKER_SECONDS)
        yield connection


def _client_of(cluster: Any, stack: ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "Running on a cluster needs Dask, which is not installed. Install it with "
            "pip install 'genejury[dask]', or leave the scheduler out to run on this machine."
        ) from error
    if isinstance(cluster, Client):
        return cluster
    if not isinstance(cluster, str) or not cluster.strip():
        raise InputError(
            "The cluster must be a Dask scheduler's address, such as 'tcp://node1:8786', or a "
            f"distributed.Client, not {cluster!r}. For a cluster object, pass Client(cluster)."
        )
    try:
        client = Client(cluster.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {cluster!r} ({error}). Check that it is running and "
            "give the address that it printed, such as tcp://node1:8786."
        ) from error
    return stack.enter_context(closing(client))


@dataclass
class _Parcel:
    """What a worker holds: bytes until a task first needs them."""

    packed: bytes | None
    content: Any = None

    def open(self) -> Any:
        with _opening:
            if self.packed is not None:
                self.content, self.packed = pickle.loads(self.packed), None
        return self.content


@dataclass
class _Delivery:
    """One shared object, and the futures that keep each worker's own copy alive."""

    shared: Any
    held: dict[str, Any] = field(default_factory=dict)

    def keys(self) -> dict[str, str]:
        return {worker: future.key for worker, future in self.held.items()}


@dataclass
class _NotDelivered:
    """The answer of a worker that joined late, or lost the copy under `key`."""

    worker: str
    key: str | None


def _new_key() -> str:
    return f"genejury-{uuid.uuid4().hex}"


def _run(work: Callable[[Any, Any], Any], keys: dict[str, str], item: Any) -> Any:
    from distributed import get_worker

    worker: Any = get_worker()
    key = keys.get(worker.address)
    if (parcel := worker.data.get(key)) is None:
        return _NotDelivered(worker.address, key)
    with thread_limit(1):  # a worker runs as many tasks at once as it has threads
        return work(parcel.open(), item)


class Connection:
    """A checked cluster, and what its workers have been sent.

    Each worker gets the shared object under a key of its own, on which no task depends. Dask
    prunes the replicas of a single key and sends them again, and cancels all tasks that depend
    on it if the last holder dies.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._deliveries: dict[int, _Delivery] = {}

    def check_workers(self, patience: float) -> dict[str, int]:
        """Each worker's threads, once there is a worker and all run this version."""
        deadline = time.monotonic() + patience
        with self._while_reachable():
            while not (threads := self._client.nthreads()):
                if time.monotonic() > deadline:
                    raise InputError(
                        f"The Dask scheduler at {self._address} has no workers. Start some with "
                        f"'dask worker {self._address}', or wait until the queued ones have joined."
                    )
                time.sleep(0.1)
            found = self._client.get_versions(packages=["genejury"])
        workers = {f"worker at {address}": info for address, info in found["workers"].items()}
        ours = found["client"]["packages"]["genejury"]
        for who, info in {"scheduler": found["scheduler"], **workers}.items():
            if (version := info["packages"].get("genejury")) != ours:
                has = "no genejury" if version is None else f"genejury {version}"
                raise InputError(
                    f"The Dask {who} has {has}, but this machine has {ours}. Install "
                    f"genejury[dask]=={ours} for the scheduler and every worker, and "
                    "restart them."
                )
        return threads

    def map(
        self, work: Callable[[Any, Any], Result], shared: Any, items: Iterable[Any]
    ) -> Iterator[Result]:
        delivery = self._deliveries.setdefault(id(shared), _Delivery(shared))
        window = self._deliver(delivery)
        todo, running = enumerate(items), deque[tuple[int, Any, Any]]()

        def submit(place: int, item: Any) -> tuple[int, Any, Any]:
            # As arguments, Dask would take keys for dependencies, and rebuild an item's containers.
            call = partial(_run, work, delivery.keys(), item)
            with self._while_reachable():
                task = self._client.submit(call, key=_new_key(), priority=-place)
            return place, item, task

        try:
            while True:
                running.extend(submit(*job) for job in islice(todo, max(0, window - len(running))))
                if not running:
                    return
                place, item, task = running[0]
                result = self._result(task)
                if isinstance(result, _NotDelivered):
                    if delivery.keys().get(result.worker) == result.key:
                        delivery.held.pop(result.worker, None)
                        window = self._deliver(delivery)
                    running[0] = submit(place, item)
                else:
                    running.popleft()
                    task.release()
                    yield result
        finally:
            self._cancel([task for _, _, task in running])

    def release(self) -> None:
        self._cancel([held for sent in self._deliveries.values() for held in sent.held.values()])
        self._deliveries.clear()

    @property
    def _address(self) -> str:
        return getattr(self._client.scheduler, "address", "its address")

    def _deliver(self, delivery: _Delivery) -> int:
        """Send to the workers that lack it. Returns how many tasks keep them all busy."""
        import cloudpickle

        threads = self.check_workers(_REPLACEMENT_SECONDS)
        held = delivery.held
        lacking = [w for w in threads if w not in held]
        parcel = _Parcel(cloudpickle.dumps(delivery.shared)) if lacking else None
        for worker in lacking:
            key = _new_key()
            with suppress(OSError, KeyError):  # it has just died, or will ask again
                held[worker] = self._client.scatter({key: parcel}, workers=[worker], timeout=2)[key]
        return _TASKS_PER_THREAD * sum(threads.values())

    def _result(self, task: Any) -> Any:
        from distributed import KilledWorker

        with self._while_reachable():
            while not task.done():
                with suppress(TimeoutError):
                    task.exception(timeout=_POLL_SECONDS)  # waits, and raises nothing of the task
                if not task.done() and not self._client.nthreads():
                    self.check_workers(_REPLACEMENT_SECONDS)
        try:
            return task.result()
        except KilledWorker as error:
            raise InputError(
                "Several Dask workers died on the same piece of work, most likely for lack of "
                "memory. Give each worker more memory, or fewer threads."
            ) from error
        except CancelledError as error:
            raise self._lost() from error
        except ModuleNotFoundError as error:
            raise InputError(
                f"A Dask worker lacks the module {error.name!r}, which this job uses. Install it "
                "for every worker, and restart them."
            ) from error

    def _cancel(self, futures: list[Any]) -> None:
        if futures and self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(futures)

    @contextmanager
    def _while_reachable(self) -> Iterator[None]:
        if self._client.status != "running":
            raise self._lost()
        try:
            yield
        except (OSError, CancelledError) as error:
            raise self._lost() from error

    def _lost(self) -> InputError:
        return InputError(
            "The connection to the Dask scheduler is closed, or the scheduler cancelled the work. "
            "Check that it is still running, and start the job again with a new client."
        )
