"""Filling tables with real trainings. See docs/generate.md.

    planning/      which trainings, in which order; from a plan file or from options
    running/       where and how they train; `run.generate` trains what a table lacks of a plan
    cohort         a table's cases, found in the user's scans
    trainer        rows on demand, for live searches
    retrain        whether stored rows come out again

This file imports nothing, so that workers start fast.
"""
