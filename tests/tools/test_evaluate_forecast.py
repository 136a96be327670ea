from streamer.sources.tracking.courtvision import dataset
from tools.evaluate.forecast import evaluate


def test_real_matches_are_scored_by_a_model_that_never_saw_them(data):
    report = evaluate(dataset.matches(data), model=None, limit=1)
    ours, fixed = report["scores"]["ours"], report["scores"]["fixed heat map"]
    assert report["tournament"] == "australian_open_2021"
    assert not any("TRAINED ON" in note for note in report["notes"])
    assert fixed["gain_bits"] == 0 and ours["gain_bits"] > 0.2
    assert ours["across_at_bounce_m"] < 0.2 and ours["across_at_net_m"] < 0.3
    # Any closer, and the forecast has seen the answer.
    assert ours["landing_m"] > 2
