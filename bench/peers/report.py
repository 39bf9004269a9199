"""Writes the results as Markdown tables and as a plot."""

from pathlib import Path
from typing import Any

from .contenders import CONTENDERS, OURS

# By workload, and then by contender.
Results = dict[str, dict[str, dict[str, Any]]]


def rates(entries: dict[str, dict[str, Any]]) -> dict[str, float]:
    """Returns the rows per second of the contenders that ran and got the right answer."""
    return {name: e["rows_per_second"] for name, e in entries.items() if e.get("agrees")}


def tables(results: Results) -> str:
    return f"{speeds(results)}\n{costs(results)}"


def speeds(results: Results) -> str:
    """Tabulates rows per second, with a note on each contender or batch that has no figure."""
    names = _present(results)
    rows, notes = [], []
    for workload, entries in results.items():
        found = rates(entries)
        peers = [rate for name, rate in found.items() if not name.startswith(OURS)]
        lead = f"{found[OURS] / max(peers):.3g}" if peers and OURS in found else ""
        rows.append(
            [f"`{workload}`", *(f"{found[n]:.2e}" if n in found else "" for n in names), lead]
        )
        for name, entry in entries.items():
            if name not in found:
                reason = entry.get("failure") or f"its results differ by {entry['error']:.1e}"
                notes.append(f"- `{workload}`, {name}: {reason}\n")
            notes += [f"- `{workload}`, {name}: {said}\n" for said in entry.get("setbacks", ())]
    return _markdown(["Workload", *names, "Lead"], rows) + "\n" * bool(notes) + "".join(notes)


def costs(results: Results) -> str:
    """Tabulates first-step time and memory against the best peer's, whose batch may be smaller."""
    rows = []
    for workload, entries in results.items():
        ran = {name: entries[name] for name in rates(entries)}
        if OURS not in ran:
            continue
        jitted = [e["first_step_seconds"] for name, e in ran.items() if CONTENDERS[name].jitted]
        peaks = [e["peak_bytes"] for name, e in ran.items() if not name.startswith(OURS)]
        rows.append(
            [
                f"`{workload}`",
                f"{ran[OURS]['first_step_seconds']:.2g} s",
                f"{min(jitted):.3g} s" if jitted else "",
                f"{ran[OURS]['peak_bytes'] >> 20:,} MiB",
                f"{min(peaks) >> 20:,} MiB" if peaks else "",
            ]
        )
    header = ["Workload", "First step", "Jitted peers' least", "Peak memory", "Peers' least"]
    return _markdown(header, rows)


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def plot(results: Results, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.6 + 0.32 * len(results)), layout="constrained")
    panel = figure.subplots()
    found = [rates(entries) for entries in results.values()]
    for name in _present(results):
        points = [
            (row[name] / row[OURS], i) for i, row in enumerate(found) if {name, OURS} <= row.keys()
        ]
        place = list(CONTENDERS).index(name)  # so that all plots have the same marks
        style = {"color": f"C{place}", "marker": "oXsh^DvP*<>"[place], "label": name}
        panel.scatter([x for x, _ in points], [y for _, y in points], zorder=2, **style)
    panel.set(title=title, xscale="log", xlabel=f"Speed, relative to {OURS}")
    panel.set_yticks(range(len(results)), list(results))
    panel.invert_yaxis()
    panel.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, metadata={"Date": None})


def _present(results: Results) -> list[str]:
    return [name for name in CONTENDERS if any(name in rates(e) for e in results.values())]
