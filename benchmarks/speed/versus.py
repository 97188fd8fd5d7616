"""Time each case on both sides."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from .data import simulate
from .peers import Server, UnavailableError
from .tables import more_than
from .timing import best_run, timed


def compare(cases, datasets, cap, all_peers):
    """A row for each case on each data set; with `all_peers`, one for each of its peers."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        small = simulate("60x300")
        small.save(scratch / "warm-up")
        servers = {name: Server(name, scratch / "warm-up") for name in ("python", "java", "r")}
        for server in servers.values():
            stack.callback(server.stop)
        for case in cases:
            case.ours(small)()
        for number, data in enumerate(datasets):
            folder, known = scratch / str(number), {}
            data.save(folder)

            def run_peer(peer, units, folder=folder, known=known):
                if peer not in known:
                    known[peer] = servers[peer.language].run(peer.job, folder, units, cap)
                return known[peer]

            for case in cases:
                yield from _rows(case, data, run_peer, all_peers)


def _rows(case, data, run_peer, all_peers):
    work = case.ours(data)
    seconds, answer = best_run(lambda: timed(work))
    ours = {"work": case.name, "data": data.name, "genejury s": seconds}
    peers = [peer for peer in case.peers if peer.takes_missing or not data.has_missing]
    target = case.target_on(data)
    if not peers:
        yield ours | {"peer": "none"}
    for peer in peers:
        try:
            run = run_peer(peer, case.units)
        except UnavailableError as reason:
            yield ours | {"peer": f"{peer.name}: {reason}"}
            continue
        ratio, stopped = run.seconds / seconds, run.answer is None
        same, evidence = (True, "peer stopped") if stopped else case.agree(answer, run.answer, data)
        part = f" ({run.units} of {case.units}, scaled)" if run.units < case.units else ""
        verdict = "met" if ratio >= target else "unknown" if stopped else "missed"
        yield ours | {
            "peer": peer.name + part,
            "peer s": more_than(run.seconds) if stopped else run.seconds,
            "times faster": more_than(ratio) if stopped else ratio,
            "target": f"{target:g}, {verdict}",
            "same work": evidence if same else f"DIFFERS: {evidence}",
        }
        if not all_peers:
            return
