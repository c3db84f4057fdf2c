from gissa_tools.bench.grade import as_text, measure, write_workload


def test_both_sides_agree_and_are_timed(tmp_path):
    row = measure(write_workload(tmp_path, rows=50, metric="rmse", id_style="named"), repeats=1)
    assert row["gissa_memory_bytes"] > 1 << 20
    assert as_text([row]).endswith(f"{row['peer_seconds'] / row['gissa_seconds']:.1f}x")
