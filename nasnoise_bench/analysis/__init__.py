"""Noise statistics: pure functions on tidy results, each figure with a 95% interval."""

from nasnoise_bench.analysis.estimate import Estimate
from nasnoise_bench.analysis.ranks import RankCorrelation, rank_correlation
from nasnoise_bench.analysis.tidy_results import tidy

__all__ = ["Estimate", "RankCorrelation", "rank_correlation", "tidy"]
