"""Writes the results as Markdown tables and as a plot."""

import collections
import re
from pathlib import Path
from typing import Any

from .contenders import BASELINE, CONTENDERS, OURS, Kind

# By workload, and then by contender.
Results = dict[str, dict[str, dict[str, Any]]]


def rates(entries: dict[str, dict[str, Any]]) -> dict[str, float]:
    """Returns the rows per second of the contenders that ran and got the right answer."""
    return {name: e["rows_per_second"] for name, e in entries.items() if e.get("agrees")}


def tables(results: Results) -> str:
    parts = {
        "Against packaged simulators, in rows a second": speeds(results, "packaged"),
        "Against programs written by hand, in rows a second": speeds(results, "by hand"),
        "Against another build of qshard, in rows a second": speeds(results, "ours"),
        "First steps and peak memory": costs(results),
    }
    return "\n".join(f"{title}:\n\n{table}" for title, table in parts.items() if table)


def speeds(results: Results, kind: Kind) -> str:
    """Tabulates our rate and those of one kind, with notes on what gave no figure.

    The lead is over the fastest peer of that kind or, among our own builds, over the baseline.
    """
    of_kind = [name for name in CONTENDERS if CONTENDERS[name].kind == kind and name != OURS]
    names = [OURS, *(name for name in _present(results) if name in of_kind)]
    rivals = [BASELINE] if kind == "ours" else of_kind
    rows, notes = [], collections.defaultdict(list)
    for workload, entries in results.items():
        found = rates(entries)
        best = max((found[name] for name in rivals if name in found), default=None)
        lead = _lead(found[OURS] / best) if best and OURS in found else ""
        if found.keys() & of_kind:
            cells = (_rate(found[name]) if name in found else "" for name in names)
            rows.append(
                [
                    f"`{workload}`",
                    f"{entries[OURS]['rows']:,}" if OURS in found else "",
                    *cells,
                    lead,
                ]
            )
        for name in (OURS, *of_kind):
            for said in _setbacks(entries.get(name, {})):
                notes[name, said].append(f"`{workload}`")
    lines = [f"- {name} on {', '.join(where)}: {said}\n" for (name, said), where in notes.items()]
    parts = _markdown(["Workload", "Rows", *names, "Lead"], rows), "".join(lines)
    return "\n".join(filter(None, parts))


def _setbacks(entry: dict[str, Any]) -> list[str]:
    if "failure" in entry:
        return [entry["failure"]]
    wrong = [] if entry.get("agrees", True) else [f"its results differ by {entry['error']:.1e}"]
    return [*wrong, *entry.get("setbacks", ())]


def _rate(rate: float) -> str:
    return f"{rate:.3g}" if rate < 999 else re.sub(r"\+0?", "", f"{rate:.1e}")


def _lead(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.3g}"


def costs(results: Results) -> str:
    """Tabulates first-step time and memory against the best peer's, whose batch may be smaller."""
    rows = []
    for workload, entries in results.items():
        ran = {name: entries[name] for name in rates(entries)}
        if OURS not in ran:
            continue
        jitted = [e["first_step_seconds"] for name, e in ran.items() if CONTENDERS[name].jitted]
        peaks = [e["peak_bytes"] for name, e in ran.items() if CONTENDERS[name].kind != "ours"]
        peaks = list(filter(None, peaks))  # a peer's own memory on a GPU is not seen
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
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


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
        style = {"color": f"C{place}", "marker": "oXdsh^pDvP*<>H8+"[place], "label": name}
        panel.scatter([x for x, _ in points], [y for _, y in points], zorder=2, **style)
    panel.set(title=title, xscale="log", xlabel=f"Speed, relative to {OURS}")
    panel.set_yticks(range(len(results)), list(results))
    panel.invert_yaxis()
    panel.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None})


def _present(results: Results) -> list[str]:
    return [name for name in CONTENDERS if any(name in rates(e) for e in results.values())]
