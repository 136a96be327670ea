from tools.faults.fuzz import fuzz


def test_no_parser_crashes_on_mutated_input(tmp_path):
    tries, failures = fuzz(tmp_path, seconds=60, most=15)
    assert len(tries) >= 10
    assert failures == []
