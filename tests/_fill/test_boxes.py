import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deviates._fill import laws
from deviates._fill.arrays import BUFFERED_PIECE, fill
from deviates._fill.boxes import SHORTEST_RUN, fill_box
from deviates._fill.kernels import new_cursor

STREAM = (0xFEDCBA9876543210, 0x89ABCDEF)
NORMAL = laws.STANDARD_NORMAL["box-muller"]


def assert_box_matches_the_whole(law, dtype, start, shape, box, parameters=()):
    whole = np.empty(shape, dtype)
    fill(law, new_cursor(STREAM, start), whole, parameters)
    guarded = np.full(whole[box].size + 2, 7, dtype)
    out = guarded[1:-1].reshape(whole[box].shape)
    cut = tuple(p if isinstance(p, float) else np.broadcast_to(p, shape)[box] for p in parameters)
    fill_box(law, STREAM, start, shape, [side.start for side in box], out, cut)
    assert out.tobytes() == whole[box].tobytes()
    assert guarded[0] == guarded[-1] == 7


@st.composite
def shapes_and_boxes(draw):
    shape = (*draw(st.lists(st.integers(1, 5), max_size=3)), draw(st.integers(1, 300)))
    ends = [sorted(draw(st.tuples(*[st.integers(0, n)] * 2) | st.just((0, n)))) for n in shape]
    return shape, tuple(slice(*pair) for pair in ends)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
@settings(max_examples=150, deadline=None, derandomize=True)
@given(case=shapes_and_boxes(), start=st.integers(0, 2**62) | st.integers(2**33 - 99, 2**33))
def test_any_box_is_that_part_of_the_whole(dtype, case, start):
    assert_box_matches_the_whole(NORMAL, dtype, start, *case)


@pytest.mark.parametrize("width", [3, SHORTEST_RUN + 7])
def test_rejections_and_array_parameters_cross_buffered_pieces(width):
    rows = 2 * BUFFERED_PIECE // width + 5
    shapes = np.linspace(0.1, 4, rows, dtype=np.float32)[:, None]
    box = np.s_[1:rows, 2 : 2 + width]
    assert_box_matches_the_whole(laws.GAMMA, np.float64, 5, (rows, width + 4), box, (shapes, 2.0))


def test_short_runs_retry_either_half_of_a_pair():
    ziggurat = laws.STANDARD_NORMAL["ziggurat"]
    assert_box_matches_the_whole(ziggurat, np.float32, 1, (9000, 7), np.s_[0:9000, 1:4])
