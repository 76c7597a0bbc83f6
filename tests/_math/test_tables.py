import mpmath as mp
import pytest

from deviates._math.ziggurat_table import EDGES
from tools import coefficients, ziggurat


@pytest.mark.parametrize("tool", [coefficients, ziggurat])
def test_a_table_is_what_its_tool_writes(tool):
    assert tool.table() == tool.TABLE.read_text()


@pytest.mark.parametrize(
    ("layers", "r", "first_pass"),
    [(1024, 4.0388498461095, 0.99572), (256, 3.65415288536101, 0.98508)],
)
def test_the_ziggurat_has_its_known_constants(layers, r, first_pass):
    with mp.workdps(20):
        edges = EDGES if layers == 1024 else [float(edge) for edge in ziggurat.solve(layers)[1]]
    assert edges[1] == pytest.approx(r, abs=1e-13)
    passing = sum(edges[i + 1] / edges[i] for i in range(layers)) / layers
    assert passing == pytest.approx(first_pass, abs=5e-6)
