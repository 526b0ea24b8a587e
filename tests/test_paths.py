def test_a_tilde_that_names_no_user_is_part_of_a_results_file_name(nasnoise, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"net{config},{seed},{config + seed / 3}" for config in range(9) for seed in range(3)]
    (tmp_path / "~old.csv").write_text("\n".join(["config,seed,score", *rows]))
    assert nasnoise("import", "~old.csv", "-o", "~imported").code == 0
    assert nasnoise("export", "~imported", "--format", "csv", "-o", "~out.csv").code == 0
    assert nasnoise("draw", "dV-uV", "-o", "~net.svg").code == 0
    assert {"~imported", "~out.csv", "~net.svg"} < {path.name for path in tmp_path.iterdir()}
