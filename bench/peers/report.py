"""Results as a table and as a plot."""

from pathlib import Path
from typing import Any

from .contenders import CONTENDERS, OURS

# By workload, and then by contender.
Results = dict[str, dict[str, dict[str, Any]]]


def rates(entries: dict[str, dict[str, Any]]) -> dict[str, float]:
    """Of those who ran, and got the right answer."""
    return {name: e["rows_per_second"] for name, e in entries.items() if e.get("agrees")}


def table(results: Results) -> str:
    names = _present(results)
    rows = [["Workload", *names, "Lead"], ["---"] * (len(names) + 2)]
    notes = []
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
                notes.append(f"- `{workload}`, {name}: {reason}")
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", *notes]).strip() + "\n"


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
        style = {"color": f"C{place}", "marker": "oXs^DvP*<>"[place], "label": name}
        panel.scatter([x for x, _ in points], [y for _, y in points], zorder=2, **style)
    panel.set(title=title, xscale="log", xlabel=f"Speed, relative to {OURS}")
    panel.set_yticks(range(len(results)), list(results))
    panel.invert_yaxis()
    panel.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, metadata={"Date": None})


def _present(results: Results) -> list[str]:
    return [name for name in CONTENDERS if any(name in rates(e) for e in results.values())]
