"""Plots of evaluations. They need the `plot` extra."""

from collections.abc import Mapping
from pathlib import Path

from kgstore.errors import InputError, UsageError, require
from kgstore.io.files import whole_file

_FORMATS = (".png", ".svg", ".pdf")
_MARKERS = "os^vD<>"
_PANELS_A_ROW = 3


def check_target(path: Path) -> None:
    """Fail now, rather than after the measuring."""
    require("matplotlib", "plot")
    if path.suffix.lower() not in _FORMATS:
        raise UsageError(f"Cannot tell the format of {path} from its name. End it in {', '.join(_FORMATS)}.")
    if not path.absolute().parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist.")


def plot_dimensions(
    panels: Mapping[str, Mapping[str, Mapping[int, float]]], levels: Mapping[str, float], path: Path
) -> None:
    """A panel for each task: a line for each method, and the default method's F1 as a level."""
    check_target(path)
    columns = min(len(panels), _PANELS_A_ROW)
    rows = -(-len(panels) // columns)
    figure = require("matplotlib.figure", "plot").Figure(
        figsize=(4.5 * columns + 1, 3.5 * rows), layout="constrained"
    )
    for number, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        for marker, (method, curve) in zip(_MARKERS, curves.items(), strict=False):
            axes.plot(list(curve), list(curve.values()), marker=marker, markersize=4, label=method)
        if title in levels:
            axes.axhline(levels[title], color="black", linestyle="--", label="default")
        axes.set(xscale="log", xlabel="Entities in a bag", ylabel="Micro-averaged F1", ylim=(0, 1))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_title(title, parse_math=False)
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    with whole_file(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=100)
