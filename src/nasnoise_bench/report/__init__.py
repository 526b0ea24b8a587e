"""Plots and the HTML report. See docs/report.md.

build_report(load_results("runs.csv")).save("report.html")
plot_variance(ax, analysis.variance_components(frame))      # on an axis of yours
Chart("variance", lambda ax: ...).save("variance.pdf")      # or on a figure of its own
Page("Title", [Section("Question?", "Answer.", charts=[...])]).save("page.html")
"""

from nasnoise_bench.report.chart import Chart
from nasnoise_bench.report.noise_report import build_report
from nasnoise_bench.report.page import Listing, Page, Section
from nasnoise_bench.report.plots.architecture import architecture_chart, plot_architecture
from nasnoise_bench.report.plots.cases import plot_case_leads, plot_class_leads, plot_models
from nasnoise_bench.report.plots.pair import plot_pair, plot_setup_agreement, plot_win_probability
from nasnoise_bench.report.plots.ranks import plot_replicates, plot_top_correlation, replicate_pair
from nasnoise_bench.report.plots.runs import plot_case_difficulty, plot_learning_curves
from nasnoise_bench.report.plots.scores import plot_scores
from nasnoise_bench.report.plots.search import plot_search, plot_search_runs
from nasnoise_bench.report.plots.variables import plot_effects, plot_importance, plot_interaction
from nasnoise_bench.report.plots.variance import plot_reliability, plot_sources, plot_variance

__all__ = [
    "Chart",
    "Listing",
    "Page",
    "Section",
    "architecture_chart",
    "build_report",
    "plot_architecture",
    "plot_case_difficulty",
    "plot_case_leads",
    "plot_class_leads",
    "plot_effects",
    "plot_importance",
    "plot_interaction",
    "plot_learning_curves",
    "plot_models",
    "plot_pair",
    "plot_reliability",
    "plot_replicates",
    "plot_scores",
    "plot_search",
    "plot_search_runs",
    "plot_setup_agreement",
    "plot_sources",
    "plot_top_correlation",
    "plot_variance",
    "plot_win_probability",
    "replicate_pair",
]
