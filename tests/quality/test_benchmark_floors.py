from benchmarks.__main__ import shortfalls
from benchmarks.figure import Figure


def test_a_figure_under_its_floor_or_missing_fails():
    figures = [Figure("set", "good", "F1", 0.5), Figure("set", "poor", "F1", 0.4)]
    floors = {("set", method, "F1"): 0.5 for method in ("good", "poor", "gone")}
    assert [message.split(", ")[1] for message in shortfalls(figures, floors)] == ["poor", "gone"]
