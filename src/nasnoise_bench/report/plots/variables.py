"""Which variables matter, and what each of their values does."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from nasnoise_bench.analysis import VariableEffects
from nasnoise_bench.errors import InputError
from nasnoise_bench.report.names import plot_names
from nasnoise_bench.report.style import BLUE, GREY, INK, RED, dress, interval_rows, plain

MOST_VARIABLES = 20


def plot_importance(ax: Axes, effects: VariableEffects) -> None:
    """The share of the real differences that each of the first 20 variables explains by itself.

    Args:
        ax: The axis to draw on.
        effects: The result of `variable_effects`.
    """
    shown = effects.variables[:MOST_VARIABLES]
    names = plot_names((variable.name for variable in shown), 22, lines=2)
    names.append("interactions" if effects.noise_removed else "interactions\nand noise")
    shares = [*(variable.importance for variable in shown), effects.interactions]
    interval_rows(ax, names, shares, ".1%", [BLUE] * len(shown) + [GREY])
    ax.set_xlim(left=0)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    dress(ax, f"Share of the {'real ' * effects.noise_removed}variance", grid="x")
    ax.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])


def plot_effects(ax: Axes, effects: VariableEffects, name: str, *, label: str = "Score") -> None:
    """The effect of each value of one variable, over the range that all variables' plots share.

    Args:
        ax: The axis to draw on.
        effects: The result of `variable_effects`.
        name: The variable.
        label: The score's name.
    """
    variable = effects[name]
    values = variable.values
    colours = [RED if value.value == variable.best else BLUE for value in values]
    ax.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    names = plot_names((value.value for value in values), 20, lines=2)
    interval_rows(ax, names, [value.effect for value in values], effect_format(effects), colours)
    ends = _ends(effects)
    ax.update_datalim([(np.min(ends), 0), (np.max(ends), 0)])
    ax.autoscale_view(scaley=False)
    dress(ax, f"{label}, less the mean", grid="x")
    ax.locator_params(axis="x", nbins=4)
    ax.set_title(plain(name), loc="left", size="medium", weight="bold")


def plot_interaction(ax: Axes, effects: VariableEffects, *, label: str = "Score") -> None:
    """The effect of each combination of values, for the two variables that interact most.

    Args:
        ax: The axis to draw on.
        effects: The result of `variable_effects`.
        label: The score's name.
    """
    if (pair := effects.strongest_interaction) is None:
        raise InputError("No two variables clearly interact. `plot_effects` draws each by itself.")
    down, across = (effects[name] for name in pair.names)
    grid = np.array([[effect.value for effect in row] for row in pair.effects])
    reach, columns = np.abs(grid).max(), len(across.values)
    # Only the pale middle of the scale is used, so that the figures stay readable on it.
    ax.pcolormesh(grid, cmap="PuOr", vmin=-2 * reach, vmax=2 * reach, edgecolors="white")
    spec, size = _format_over(2 * reach), min(9.5, 45 / columns)
    for (row, column), effect in np.ndenumerate(grid):
        text = format(effect, spec).replace("-", "−")
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=INK, size=size)
    dress(ax, across.name, down.name, grid="")
    for axis, variable, width in (ax.yaxis, down, 16), (ax.xaxis, across, max(32 // columns, 4)):
        names = plot_names((value.value for value in variable.values), width, lines=2)
        axis.set_ticks(np.arange(len(names)) + 0.5, names)
    ax.invert_yaxis()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(plain(f"{label}, less the mean", 42), loc="left", size="medium", weight="bold")


def effect_format(effects: VariableEffects) -> str:
    """Gives every effect its sign and the same decimals."""
    return _format_over(np.ptp(_ends(effects)))


def _format_over(span: float) -> str:
    decimals = 2 - int(np.floor(np.log10(span or 1)))
    return f"+.{max(decimals, 0)}f" if abs(decimals) < 7 else "+.2g"


def _ends(effects: VariableEffects) -> list[tuple[float, float]]:
    return [(v.effect.low, v.effect.high) for each in effects.variables for v in each.values]
