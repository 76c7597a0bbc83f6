import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deviates.diagnostics import read_npy, read_raw, read_text

VALUES = [0.5, -1.25, 3e-05, 2.0]


def read(reader, data, **options):
    return np.concatenate([*reader(io.BytesIO(data), **options)]).tolist()


def saved(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        b"0.5\n-1.25\n3e-05\n2",
        b"\xef\xbb\xbf0.5\r\n-1.25\r\n3E-05\r\n2.0\r\n",
        b"\xef\xbb\xbfvalue\r\n\r\n0.5\r\n-1.25\r\n  \r\n3e-05\r\n2\r\n\r\n",
        b"0.5\r-1.25\r3e-05\r2\r",
        b"Run of 3 May, corrected\n\nlength (\xc2\xb5m)\n+.5\n-1.25\n0.00003\n2.\n",
        b'# made by savetxt\n"z"\n"0.5"\n"-1.25"\n"3e-05"\n"2"\n',
        b'Title\n""\nz\n0.5\n-1.25\n3e-05\n2\n',
        b"z,,\n0.5,,\n-1.25,,\n,,\n3e-05,,\n2,,\n",
        b";z\n;0.5\n;-1.25\n;3e-05\n;2\n",
        b"0\n0.5\n-1.25\n3e-05\n2.0\n",
        " 0.5\t\n\N{MINUS SIGN}1.25\n3e-05\N{NO-BREAK SPACE}\n2\n".encode(),
    ],
)
def test_text_as_people_save_it(data):
    assert read(read_text, data) == VALUES


@pytest.mark.parametrize("reader", [read_npy, read_raw, read_text])
@pytest.mark.parametrize("stream", ["z.csv", io.StringIO("0.5")])
def test_what_is_not_a_binary_file_is_named(reader, stream):
    with pytest.raises(TypeError, match=r"open\(path, 'rb'\)"):
        next(reader(stream))


def test_decimal_commas_when_asked_for():
    assert read(read_text, b'z;\n,5\n"-1,25"\n3,0E-05;\n2\n', decimal_comma=True) == VALUES
    with pytest.raises(ValueError, match=r"line 2: '1\.234' has a decimal point"):
        read(read_text, b"0,5\n1.234\n", decimal_comma=True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n\r\n", "empty"),
        (b"z\n", "no numbers, only text such as 'z'"),
        (b"word\n" * 50 + b"1.5\n", "no numbers"),
        (b"0,5\n1,5\n", "line 1: '0,5' has a comma.*--decimal-comma"),
        (b'z\n"-0,5"\n', "line 2: .* has a comma"),
        (b",0\n0,0.5\n1,-1.25\n", "line 2: .*keep one column"),
        (b"0.5 1.5\n", "keep one column"),
        (b"a,0.5\nb,1.5\n", "no numbers"),
        (b'z\n"45,990"\n', "has a comma.*groups thousands"),
        (b"####\n0.5\n########\n", "line 3: '########' is an empty or missing value"),
        (b"0.5\n1,5\n", "line 2: '1,5' has a comma"),
        (b"0.5\n1.5\ntrue\n", "line 3: 'true' is not a number"),
        (b"0.5\nfalse\n", "line 2: 'false' is not a number"),
        (b"0.5\nnull\n", "line 2: 'null' is an empty or missing value"),
        (b"0.5\n[1.5]\n", "line 2: .* is not a number"),
        (b"0.5\n1.5e-", "line 2: '1.5e-' is not a number"),
        (b"0.5x\n1.5\n", "line 1: '0.5x' is not a number"),
        (b"z\nNA\n1.5\n", "line 2: 'NA' is an empty or missing value"),
        (b"0.5\n#N/A\n", "line 2: '#N/A' is an empty or missing value"),
        (b'0.5\n""\n', "line 2: .* is an empty or missing value"),
        (b'z\n""\n0.5\n', "line 2: .* is an empty or missing value"),
        (b"z\n<0.05\n1.5\n", "line 2: '<0.05' is not a number"),
        ("0.5\n1.5\n".encode("utf-16"), "not UTF-8"),
        ("\N{EN DASH}0.5\n1.5\n".encode("cp1252"), "not UTF-8"),
        ("z\n\N{EN DASH}0.5\n1.5\n".encode(), "line 2: .* is not a number"),
        (b"z\n(0.5)\n1.5\n", "line 2: .* is not a number"),
        pytest.param(b"0.5 " * 200_000, "a line has over", id="one long line"),
        pytest.param(b"0.125\n\n" * 100_000 + b"oops\n", "line 200001: 'oops'", id="late fault"),
    ],
)
def test_bad_text_is_named(data, message):
    with pytest.raises(ValueError, match=message):
        read(read_text, data)


@pytest.mark.parametrize("comma", [False, True])
def test_long_text_comes_back_exactly(comma):
    values = np.random.default_rng(1).standard_normal(50_000).tolist()
    text = "\r\n".join(map(repr, values)).replace(".", "," if comma else ".")
    assert read(read_text, text.encode(), decimal_comma=comma) == values


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.floats(allow_nan=False), min_size=1),
    st.sampled_from(["{!r}", "{:.25e}", "{:.0f}", "{:+.3f}", "{:12.4G}"]),
    st.sampled_from(["", '"']),
)
def test_any_numbers_are_read_as_float_reads_them(values, form, quote):
    cells = [form.format(value) for value in values]
    text = "z\n" + "".join(f"{quote}{cell}{quote}\n" for cell in cells)
    assert read(read_text, text.encode()) == [float(cell) for cell in cells]


def test_the_stream_is_left_open():
    stream = io.BytesIO(b"0.5\n")
    list(read_text(stream))
    assert not stream.closed


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "<f2"])
def test_binary_files_come_back_exactly(dtype):
    array = np.random.default_rng(1).standard_normal((700, 100)).astype(dtype)
    assert read(read_npy, saved(array)) == array.ravel().tolist()
    assert read(read_raw, array.tobytes(), dtype=dtype) == array.ravel().tolist()


@pytest.mark.parametrize(
    ("reader", "data", "message"),
    [
        (read_raw, b"", "empty"),
        (read_raw, bytes(20), "truncated: 20 bytes"),
        (read_npy, b"", "empty"),
        (read_npy, b"0.5\n1.5\n2.5\n", "not a .npy file"),
        (read_npy, saved(np.ones(5))[:4], "header is truncated"),
        (read_npy, saved(np.ones(5))[:60], "header is truncated"),
        (read_npy, saved(np.ones(5))[:-9], "promises 5 values and 3 follow"),
        (read_npy, saved(np.ones(0)), "array is empty"),
        (read_npy, saved(np.array([1.0, None])), "holds object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_binary_files_are_named(reader, data, message):
    with pytest.raises(ValueError, match=message):
        read(reader, data)


@pytest.mark.parametrize("text", [b"1\n-0\n0\n", b"1\n0\n-0", b'"1"\n"-0"\n', b"1\n-0.0\n0\n"])
def test_minus_zero_keeps_its_sign(text):
    assert np.signbit(np.concatenate([*read_text(io.BytesIO(text))])).sum() == 1
