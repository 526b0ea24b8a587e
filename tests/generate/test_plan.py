from collections import Counter
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pytest

from nasnoise_bench.errors import InputError
from nasnoise_bench.generate.planning.choices import Choices
from nasnoise_bench.generate.planning.plan import parse_shard
from nasnoise_bench.generate.planning.plan_file import read_plan
from nasnoise_bench.generate.planning.request import Replicates, combine, listed, narrow, sampled
from nasnoise_bench.generate.running.run import unfinished
from nasnoise_bench.replicates import Replicate, setup_cells
from nasnoise_bench.space import Space, cells_of, get_space, is_shaped
from nasnoise_bench.store import KEY, open_table
from nasnoise_bench.store.rows import jobs_of

STANDARD = set(map(Replicate.standard, range(30)))
HEAD = 'space = "core"\n[[part]]\nname = "a"\n'
SMALL = ["small", "repeated-small"]


@pytest.fixture
def read(tmp_path):
    def parse(text, encoding="utf-8"):
        (tmp_path / "plan.toml").write_text(text, encoding, newline="")
        return read_plan(tmp_path / "plan.toml")

    return parse


def test_the_hippocampus_plan():
    choices, plan = read_plan("hippocampus-core")
    assert (choices.cases, choices.test_cases) == (30, 90)
    jobs = plan.with_parts(["exhaustive", "crossed"]).jobs()
    assert len(jobs) == 68_250 + 6_000
    everything = get_space("core").architectures
    assert set(jobs[:68_250]) == {
        (arch, replicate) for arch in everything for replicate in STANDARD
    }
    assert len(list(groupby(job.replicate for job in jobs))) == 30 + 12
    assert len({job.arch[:2] for job in jobs[:50]}) == 5  # not in sorted order
    first = narrow(plan.with_parts(["exhaustive"]), Replicates(partitions="0"))
    assert first.jobs() == jobs[: 5 * 2275]


@pytest.mark.parametrize("name", ["hippocampus-core", "hippocampus-joint", "prostate-joint"])
def test_a_finished_table_holds_its_whole_plan(name):
    planned, table = read_plan(name)[1].jobs(), open_table(name)
    assert not unfinished(table, planned)
    assert len(table.read(["fold"])) == len(planned)


@pytest.mark.parametrize(
    ("name", "trainings"),
    [(f"{organ}-core", 68_250 + 3_600) for organ in ("prostate", "breast", "nuclei")],
)
def test_the_plans_of_the_suite(name, trainings):
    choices, plan = read_plan(name)
    assert (choices.profile, len(plan.jobs())) == ("small-48", trainings)
    assert set(jobs_of(open_table(name).read(KEY))) == set(plan.jobs())


@pytest.mark.parametrize("name", ["acdc-full", "prostate-full"])
def test_a_full_table_holds_its_plan_and_other_rows_only_of_searches_and_baselines(name):
    """The small networks count from the time at which the table lists them."""
    plan, table = read_plan(name)[1], open_table(name)
    samples, stored = table.planned_samples(), set(jobs_of(table.read(KEY)))
    begun = [part.name for part in plan.parts if part.name not in SMALL or part.sample in samples]
    assert set(plan.with_parts(begun).jobs()) <= stored
    others = {job.arch for job in stored.difference(plan.jobs())}
    assert others <= {*samples["search"], *samples.get("baseline", ())}
    assert len(plan.with_parts(SMALL).jobs()) == 2_435


def test_a_small_draw_covers_every_size_and_level_that_other_draws_miss(read):
    text = HEAD.replace("core", "full") + 'archs = "small"\ndraw_seed = 2\nspread = true\ncount = '
    [part] = read(text + "2000")[1].parts
    networks = list(map(cells_of, part.archs))
    sizes = Counter(map(len, networks))
    # Level 0 has 4 + 5 cells, since it allows no step up and drops nI. Level 1 has 4 + 5 + 5.
    assert [sizes[n] for n in range(3)] == [1, 9, 4 * 9 + 5 * 14]
    assert max(sizes) == 5 and min(sizes[n] for n in (3, 4, 5)) > 500
    assert {cells[-1].level for cells in networks if cells} == set(range(6))
    assert read(text + "50")[1].parts[0].archs == part.archs[:50]
    for wrong in text + "20001", text + "0", text.replace("full", "core") + "5":
        with pytest.raises(InputError, match="1 to 20,000 networks of the space full"):
            read(wrong)


def test_the_prostate_baselines_have_the_replicates_that_judge_every_live_search():
    choices, plan = read_plan("prostate-baselines")
    assert choices == read_plan("prostate-full")[0]
    counts = Counter(job.arch for job in plan.jobs() if job.replicate in STANDARD)
    assert counts.pop("unet-efficientnet-b7") == 5 and list(counts.values()) == [30] * 3


def test_the_acdc_plan_is_evenly_spread_at_any_time():
    _, plan = read_plan("acdc-full")
    uniform, shaped, crossed, replicated, *_ = plan.parts
    assert [part.size for part in plan.parts[:4]] == [1000, 3000, 2250, 1500]
    assert all(map(is_shaped, shaped.archs)) and not all(map(is_shaped, uniform.archs))
    assert set(replicated.archs) < set(crossed.archs) < set(shaped.archs)
    for part in uniform, shaped:
        jobs = list(part.jobs())
        assert sorted(job.arch for job in jobs) == sorted(part.archs)
        for done, slack in ((120, 0), (500, 4), (len(jobs), 1)):
            counts = Counter(job.replicate for job in jobs[:done])
            assert (
                counts.keys() == STANDARD and max(counts.values()) - min(counts.values()) <= slack
            )


def test_further_partitions_and_single_sources(read):
    _, plan = read(
        HEAD + 'archs = ["dV-uV", "dR-uR"]\npartitions = "6-95"\n'
        '[[part]]\nname = "b"\nsample = "sources"\nfrom = "a"\ncount = 1\nvalues = 30\n'
        'vary = ["split", "init", "order", "augment"]'
    )
    pairs, sources = plan.parts
    assert (pairs.size, pairs.replicates[-1]) == (900, (95, 4, 479, 479, 479))
    assert (sources.sample, sources.archs, sources.size) == ("sources", ("dV-uV",), 117)
    last = {(5, 4, 0, 0, 0), (0, 0, 29, 0, 0), (0, 0, 0, 29, 0), (0, 0, 0, 0, 29)}
    assert last < set(sources.replicates)


@pytest.mark.parametrize("setup", ["1fold", "cv", "3cv", "independent"])
def test_a_setup_trains_what_its_query_needs(setup):
    assert listed(get_space("core"), ["dV-uV"], Replicates(setup)).parts[
        0
    ].replicates == setup_cells(setup, 0)


@pytest.mark.parametrize("first", [0, 1])
def test_shards_cover_a_plan_counted_from_0_or_1(first):
    plan = listed(
        get_space("core"), ["dV-uV", "dR-uR"], Replicates("all", folds="1, 3-4", seeds="0-1")
    )
    shares = [replace(plan, shard=parse_shard(f"{first + i}/7")).jobs() for i in range(7)]
    assert sorted(job for share in shares for job in share) == sorted(plan.jobs())
    assert len(plan.jobs()) == 2 * 6 * 3 * 2


def test_too_large_a_plan_is_refused_before_its_networks_are_drawn(read, monkeypatch):
    monkeypatch.delattr(Space, "sample_many")
    with pytest.raises(InputError, match="30,000,000 trainings"):
        sampled(get_space("full"), 1_000_000, 0, False, Replicates("all"))
    with pytest.raises(InputError, match="30,000,000 trainings"):
        read(HEAD.replace("core", "full") + 'archs = "uniform"\ncount = 1000000')


def test_a_plan_saved_on_windows_reads_the_same(read, tmp_path):
    text = 'profile = "mine.toml"\n' + HEAD + 'archs = "uniform"\ncount = 3\n'
    choices, plan = read(text.replace("\n", "\r\n"), "utf-8-sig")
    assert plan.jobs() == read(text)[1].jobs()
    assert choices.profile == tmp_path / "mine.toml"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lacks: space"),
        ("space = ", "not TOML"),
        ("a = " + "[" * 5000, "not TOML"),
        ("format = 3\nnovelty = 1", "Upgrade"),
        ('space = "core"\n[part]\nname = "a"', r"\[\[part\]\]"),
        ('space = "core"\npart = [1]', r"\[\[part\]\]"),
        (HEAD, "either archs or from"),
        (HEAD.replace('"a"', '"baseline"') + 'archs = ["dV-uV"]', "another name"),
        (HEAD + 'archs = ["dV-uV"]\nsample = "baseline"', "another name"),
        (HEAD + 'archs = "all"\npartition = 0', "part 1: There is no key 'partition'"),
        (HEAD + 'archs = "all"\ncount = true', "whole number"),
        (HEAD + 'archs = "all"\ncount = 9999', "2275"),
        (HEAD + 'archs = "all"\nfolds = [0.5]', "folds is"),
        (HEAD + 'archs = "all"\nseeds = "0-999"', "limit"),
        (HEAD + 'archs = "all"\nvary = "init"', "together with values"),
        (HEAD + 'archs = "all"\nvary = "init"\nvalues = 2\nfolds = 1', "without partitions"),
        (HEAD + 'archs = "uniform"', "count"),
        (HEAD + 'archs = "dV-uV"', "must be a list"),
        (HEAD + "archs = []", "0 configurations"),
        (HEAD + "archs = [7]", "not an architecture"),
        (HEAD + 'from = "a"', "No earlier part"),
        (HEAD + 'archs = "all"\n[[part]]\nname = "a"', "part 2: An earlier"),
    ],
)
def test_a_bad_plan_is_named_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=f"plan.toml.*{message}"):
        read(text)


@pytest.mark.parametrize("folder", ["", "../plans/", "~/plans/"])
def test_an_option_may_name_the_plan_s_own_file(tmp_path, monkeypatch, folder):
    (plans := tmp_path / "plans").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    files = f'profile = "{folder}mine.toml"\ndataset.subjects = "{folder}people.csv"\n'
    (plans / "plan.toml").write_text(files + HEAD + 'archs = ["dV-uV"]')
    for name in "plans/mine.toml", "plans/people.csv", "mine.toml":
        Path(name).touch()
    planned, _ = read_plan("plans/plan.toml")
    for way in "plans", "./plans", "~/plans", plans:
        typed = Choices(profile=f"{way}/mine.toml", subjects=Path(way, "people.csv"))
        assert combine(planned, typed) == planned
    for other in "mine.toml", "missing.toml", "small":
        with pytest.raises(InputError, match="the plan has"):
            combine(planned, Choices(profile=other))
