"""Do whole trainings on the native engine score as those on PyTorch do, on average?

python benchmarks/engine_agreement.py hippocampus-core --pairs 100
"""

import argparse

import numpy as np
import torch
from scipy import stats
from workloads import PROFILE, WORKLOADS

from nasnoise_bench.replicates import FOLDS, Replicate
from nasnoise_bench.training.train import train

SAMPLE_SEED = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=WORKLOADS)
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--engines", nargs=2, default=["native", "torch"])
    options = parser.parse_args()
    torch.set_num_threads(1)
    workload = WORKLOADS[options.table]
    differences = []
    for number, arch in enumerate(workload.architectures(options.pairs, SAMPLE_SEED)):
        stream, validation, _ = workload.inputs(Replicate.standard(number % FOLDS))
        first, second = (
            train(arch, PROFILE.schedule, stream, validation, init_seed=number, engine=engine).dice
            for engine in options.engines
        )
        print(f"{arch}: {first:.4f} {second:.4f}", flush=True)
        differences.append(first - second)
    low, high = stats.ttest_1samp(differences, 0).confidence_interval(0.9)
    print(
        f"{' minus '.join(options.engines)}: mean {np.mean(differences):+.5f}, 90% interval "
        f"{low:+.5f} to {high:+.5f}, standard deviation {np.std(differences, ddof=1):.4f}"
    )


if __name__ == "__main__":
    main()
