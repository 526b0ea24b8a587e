import hashlib
import json
import re
from importlib.resources import files

import pytest

from nasnoise_bench.errors import InputError
from nasnoise_bench.training.profile import Profile, load_profile

SMALL = (files("nasnoise_bench.training") / "profiles/small.toml").read_text()


def edited(tmp_path, old, new):
    assert old in SMALL
    (tmp_path / "mine.toml").write_text(SMALL.replace(old, new, 1))
    return tmp_path / "mine.toml"


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    edited(tmp_path, "width = 8", "width = 16")
    assert load_profile("~/mine.toml").schedule.width == 16


def test_small_is_what_the_shipped_tables_store():
    content = json.dumps(load_profile("small").to_dict(), sort_keys=True)
    assert hashlib.sha256(content.encode()).hexdigest()[:16] == "67cbdd480a359209"


def test_small_48_is_what_the_shipped_tables_store():
    def digest():
        return hashlib.sha256(json.dumps(profile, sort_keys=True).encode()).hexdigest()[:16]

    profile = load_profile("small-48").to_dict()
    assert digest() == "b2e2de29d5a7b810"
    # The `core` tables store it without the section that only hippocampus-joint uses.
    del profile["preprocessing"]["hippocampus"]
    assert digest() == "26e78ccbf3e055f9"


def test_round_trip_through_json():
    profile = load_profile("small")
    assert Profile.from_dict(json.loads(json.dumps(profile.to_dict()))) == profile


def test_each_dataset_gets_its_preprocessing(tmp_path):
    small = load_profile("small")
    assert small.preprocessing_for("hippocampus").window == (48, 32)
    assert small.preprocessing_for("acdc").spacing == 3
    assert small.preprocessing_for(None).spacing == "fit"
    (tmp_path / "mine.toml").write_text(SMALL.split("[preprocessing.acdc]")[0])
    assert load_profile(tmp_path / "mine.toml").preprocessing_for("acdc").spacing == "fit"


def test_spelling_does_not_change_the_identity(tmp_path):
    text = "\ufeff" + SMALL.replace("clip_norm = 1.0", "clip_norm = 1").replace("\n", "\r\n")
    (tmp_path / "mine.toml").write_bytes(text.encode())
    mine, small = (load_profile(source).to_dict() for source in (tmp_path / "mine.toml", "small"))
    assert json.dumps(mine) == json.dumps(small)


def test_the_file_names_a_profile_without_a_name(tmp_path):
    assert load_profile(edited(tmp_path, 'name = "small"', "")).name == "mine"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("momentum", "momentun", "no key 'momentun' in [schedule]. Did you mean momentum?"),
        ("batch = 8", "", "Add to [schedule] what it lacks: batch"),
        ("batch = 8", "batch = 8.5", "batch is 8.5. It must be a whole number"),
        ("batch = 8", "batch = true", "batch is True"),
        ("learning_rate = 0.2", 'learning_rate = "0.2"', "learning_rate is '0.2'"),
        ("learning_rate = 0.2", "learning_rate = nan", "learning_rate is nan"),
        ("learning_rate = 0.2", "learning_rate = 0,2", "is not TOML"),
        ("epochs = 40", "epochs = 30", "checkpoints goes to 40, but there are 30 epochs"),
        ("averaged_epochs = 5", "averaged_epochs = 41", "averaged_epochs goes to 41"),
        ("[10, 20, 40]", "[20, 10]", "a rising list"),
        ("noise_probability = 0.1", "noise_probability = 10", "a number from 0 to 1"),
        ("[0.7, 1.4]", "[1.2, 1.4]", "with 1 between them"),
        ("[48, 32]", "[48]", "[preprocessing.hippocampus] window is [48]"),
        ('"fit"', '"auto"', 'It must be "fit" or'),
        ('"coarsest"', "[]", "plane is []"),
        ("preprocessing.acdc", "preprocessing.liver", "no key 'liver' in [preprocessing]"),
        ("[schedule]", "[[schedule]]", "[schedule] must be a section"),
        pytest.param("width = 8", "width = " + "[" * 5000, "is not TOML", id="nested"),
        pytest.param("# The", "#" * 70_000, "is over 65,536 bytes", id="long"),
    ],
)
def test_mistakes_are_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=rf"mine\.toml.*{re.escape(cause)}"):
        load_profile(edited(tmp_path, old, new))


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(InputError, match=r"no profile 'smal'.*small"):
        load_profile("smal")
