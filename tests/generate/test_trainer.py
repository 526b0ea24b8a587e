import os
import subprocess
import sys
from contextlib import closing

import pytest

from nasnoise_bench.errors import InputError
from nasnoise_bench.generate.running.pool import Alarm, WorkerPool, next_outcome
from nasnoise_bench.generate.trainer import Choices, Trainer, create_table_from_scans
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.store import locations, open_table
from nasnoise_bench.store.rows import from_arrow
from nasnoise_bench.store.verify import verify


@pytest.fixture
def empty(tmp_path, scans, profile):
    choices = Choices(profile=profile, cases=6, test_cases=1)
    return create_table_from_scans(tmp_path / "shipped" / "toy", scans, choices)


def test_rows_are_stored_at_once_and_equal_generated_ones(empty, scans, finished):
    expected = from_arrow(finished.read())[::-1]
    with Trainer(empty, scans, workers=2) as trainer:
        rows = trainer.train([row.job for row in expected[:4]])
        assert len(empty.read()) == 4
        rows += trainer.train([expected[4].job] * 2)
    assert all(a.same_results(b) for a, b in zip(rows, [*expected[:5], expected[4]], strict=True))
    assert (verify(empty).shards, verify(empty).trainings, verify(empty).problems) == (1, 5, ())
    assert set(empty.samples()["search"]) == {row.arch for row in rows}


def test_rows_for_a_shipped_table_go_to_the_users_store(empty, scans, monkeypatch, tmp_path):
    monkeypatch.setattr(locations, "shipped_folder", lambda: empty.folder.parent)
    monkeypatch.setenv("NASNOISE_HOME", str(tmp_path / "home"))
    with Trainer("toy", scans, workers=1) as trainer:
        rows = trainer.train([("dV-uV", Replicate.standard(0))])
        with pytest.raises(InputError, match="not in the space"):
            trainer.train([("stem", Replicate.standard(0))])
    assert len(open_table("toy").read()) == 0
    assert from_arrow(open_table("toy", user_rows=True).read()) == rows


def test_configurations_never_join_the_sample_of_baselines(empty, scans):
    with pytest.raises(InputError, match="another name"):
        Trainer(empty, scans, sample="baseline")


def test_a_replicate_of_the_wrong_form_is_explained(empty, scans):
    with Trainer(empty, scans, workers=1) as trainer:
        for wrong in 0, (0, 1), "01234":
            with pytest.raises(InputError, match="setup_cells"):
                trainer.train([("dV-uV", wrong)])


def test_a_failure_is_raised_after_the_others_are_stored(empty, scans, faults):
    jobs = [(arch, Replicate.standard(0)) for arch in ("dV-uV", "dR-uV")]
    with Trainer(empty, scans, workers=1) as trainer:
        faults.sabotage(trainer._pool, "raise", jobs[0])
        with pytest.raises(InputError, match=r"dV-uV.*tripped"):
            trainer.train(jobs)
    assert empty.read(["arch"]).to_pylist() == [{"arch": "dR-uV"}]


def test_a_script_needs_no_main_guard(empty, scans, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "from nasnoise_bench.generate.trainer import Trainer\n"
        "print('started')\n"
        "print(len(Trainer(*sys.argv[1:], 1).train([('dV-uV', (0, 0, 0, 0, 0))])))\n"
    )
    printed = subprocess.check_output([sys.executable, script, empty.folder, scans], timeout=90)
    assert printed.split() == [b"started", b"1"]


def answer(pool):
    pool.start("job")
    while not (ended := next_outcome([pool], Alarm())):
        pass
    return ended[1]


def test_workers_persist_stay_light_and_keep_off_stdout(faults, capfd):
    with closing(WorkerPool(faults.report_process, 1)) as pool:
        first, second = answer(pool), answer(pool)
        assert first == second == (first[0], "1", [])
        os.kill(first[0], 9)
        os.waitid(os.P_PID, first[0], os.WEXITED | os.WNOWAIT)
        replacement = answer(pool)[0]
        assert replacement != first[0]
    assert capfd.readouterr().out == ""
    with pytest.raises(ProcessLookupError):
        os.kill(replacement, 0)


def test_a_worker_that_cannot_start_stops_the_run(faults, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[1:])
    pool = WorkerPool(faults.report_process, 1)
    with closing(pool), pytest.raises(InputError, match=r"cannot start.*faults"):
        answer(pool)
