"""The examples of Optuna's samplers and Syne Tune's schedulers, whose runs the tables ship."""

import runpy
from pathlib import Path
from statistics import fmean

import optuna
import pytest

import nasnoise_bench as nb
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table

EXAMPLES = Path(__file__).parents[2] / "examples"
GRID = {"momentum": [0.9], "weight_decay": [3e-5]}

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels", "ignore::FutureWarning")


@pytest.fixture(scope="module")
def joint(tmp_path_factory):
    archs = get_space("joint").with_grid(GRID).architectures
    folder = tmp_path_factory.mktemp("joint")
    return nb.load(write_synthetic_table(folder, archs, space="joint", grid=GRID).folder)


def example(name):
    if name.startswith("syne_tune"):
        pytest.importorskip("syne_tune")
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("optuna_samplers", "tpe"),
        pytest.param("optuna_samplers", "gp", marks=pytest.mark.torch),
        ("syne_tune_schedulers", "asha"),
        ("syne_tune_schedulers", "bohb"),
    ],
)
def test_a_seed_repeats_a_run_whatever_its_budget(joint, file, name):
    """Both budgets reach past the random start. Shipping reads the smaller from the larger."""
    searcher = example(file)[name]
    [short], [long] = (nb.replay(joint, searcher, "cv", budget, 1) for budget in (60, 70))
    assert long.trajectory.archs[: short.evaluations] == short.trajectory.archs
    assert long.answer_at(60).arch == short.arch and 69 < long.trainings <= 70
    epochs = {}  # of each configuration, on its last fold
    trajectory = long.trajectory
    for place, arch in enumerate(trajectory.archs):
        if trajectory.replicates[place, -1] == 4:
            epochs[arch] = 40 if trajectory.epochs is None else trajectory.epochs[place]
    finished = [arch for arch in epochs if epochs[arch] == 40]
    assert long.arch == max(finished, key=lambda arch: joint.query(arch, "cv").score)
    if file == "syne_tune_schedulers":
        early = {arch: joint.query(arch, "cv", epochs=10).score for arch in epochs}
        stopped = [early[arch] for arch in epochs if epochs[arch] == 10]
        assert len(epochs) > 14 and fmean(stopped) < fmean(early[arch] for arch in finished)


def test_a_sampler_that_only_repeats_itself_still_spends_its_budget(joint):
    class Settled(optuna.samplers.RandomSampler):
        def sample_independent(self, study, trial, name, distribution):
            return distribution.to_external_repr(0)

    search = example("optuna_samplers")["search"]
    [run] = nb.replay(joint, lambda *given: search(*given, Settled()), "cv", 15, 1)
    assert (run.trainings, run.stalled) == (15, False)
