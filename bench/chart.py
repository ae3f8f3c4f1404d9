"""Draw the README's chart from the table in docs/performance.md: ``python -m bench.chart``."""

import re
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from bench.record import read

DOCS = Path(__file__).parents[1] / "docs"
HEADLINES = {
    "cdist euclidean 5000x32 float64": "Euclidean distances, 5,000 x 32",
    "linkage average rows 10000x10 float64": "Average linkage, 10,000 x 10",
    "linear ward groups 10000x10 float64": "Ward's linkage, 10,000 x 10",
    "assignment uniform 2000": "Assignment, 2,000 x 2,000",
    "kmeans 20 steps 200000x16 k=32 clustered float64": "k-means, 200,000 x 16",
    "mixture full 100000x8 clustered": "Gaussian mixture, 100,000 x 8",
    "fuzzy m=2 100000x8 clustered": "Fuzzy c-means, 100,000 x 8",
    "silhouette 20000x10 k=10 float64": "Silhouette, 20,000 x 10",
    "lstsq 1000000 x 6": "Least squares, 1,000,000 x 6",
    "consensus synthesis 100000x50 list": "Consensus, 100,000 x 50",
}


def main() -> None:
    """Write docs/speed.svg."""
    table = read(DOCS / "performance.md")
    rows = {title: table[job] for job, title in HEADLINES.items()}
    ratios = {title: float(row.ratio.strip("*")) for title, row in rows.items()}
    titles = sorted(rows, key=ratios.get)

    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "veche"}):
        figure = Figure(figsize=(8, 3.6), layout="constrained")
        ax = figure.subplots()
        bars = ax.barh(titles, [ratios[title] - 1 for title in titles], left=1, color="#0072b2")
        peers = {title: re.split("[ ,]", row.peer)[0] for title, row in rows.items()}
        ax.bar_label(bars, [f"{ratios[t]:g}x {peers[t]}" for t in titles], padding=4)
        ax.set_xscale("log")
        ax.set_xlim(1, 4 * max(ratios.values()))
        ax.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
        ax.set_xlabel("Times as fast as the fastest peer (log scale)")
        ax.tick_params(which="both", length=0)
        ax.spines[["top", "right"]].set_visible(False)
        figure.savefig(DOCS / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
