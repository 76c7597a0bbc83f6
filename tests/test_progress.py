import pytest

from deviates import _progress


@pytest.mark.parametrize("seconds_each", [1e-8, 1e-3, 1.0])
def test_pieces_cover_the_work_and_take_milliseconds_unless_one_item_is_slower(
    seconds_each, monkeypatch
):
    clock, done, total = 0.0, 0, int(20 / seconds_each)
    monkeypatch.setattr(_progress, "perf_counter", lambda: clock)
    lengths = []
    for piece in _progress.paced(total):
        assert piece.start == done
        done, clock = piece.stop, clock + len(piece) * seconds_each
        lengths.append(len(piece))
    assert done == total
    assert max(lengths) <= max(1, 0.05 / seconds_each)
    assert len(lengths) < 2000
