import shutil

import numpy as np
import pytest
from scipy.sparse import csr_array

from kgstore.loops import arrays as loops

both_ways = pytest.mark.parametrize("compiled", [loops.compiled, None], ids=["compiled", "python"])


@pytest.mark.skipif(not shutil.which("cc"), reason="There is no C compiler.")
def test_the_install_compiled_the_loops():
    assert loops.compiled, "Install again: make setup"


@both_ways
@pytest.mark.parametrize("kind", [np.int8, np.float32])
def test_weighted_sums_are_a_product_of_matrices(compiled, kind, monkeypatch):
    monkeypatch.setattr(loops, "compiled", compiled)
    dice = np.random.default_rng(0)
    table, cells = (
        dice.integers(-127, 128, (9, 37)).astype(kind),
        dice.random((5, 9)) * (dice.random((5, 9)) < 0.4),
    )
    cells[2] = 0
    sparse = csr_array(cells)
    assert loops.weighted_sums(sparse.indptr, sparse.indices, sparse.data, table) == pytest.approx(
        cells @ table, abs=1e-3
    )


@pytest.mark.skipif(not loops.compiled, reason="The loops are not compiled.")
@pytest.mark.parametrize(("starts", "rows"), [([0, 1], [2]), ([0, 1], [-1]), ([0, 2], [0]), ([1, 0], [0])])
def test_the_compiled_sums_read_nothing_outside_their_arrays(starts, rows):
    with pytest.raises(ValueError, match="do not fit"):
        loops.weighted_sums(np.array(starts), np.array(rows), np.ones(1), np.ones((2, 3), np.float32))


@both_ways
def test_row_products_are_a_product_with_a_vector(compiled, monkeypatch):
    monkeypatch.setattr(loops, "compiled", compiled)
    dice = np.random.default_rng(0)
    table, vector = dice.integers(-127, 128, (300, 37), np.int8), dice.random(37, np.float32)
    assert loops.row_products(table, vector) == pytest.approx(table.astype(float) @ vector, abs=1e-2)


@both_ways
def test_half_bytes_are_signed_and_come_back_at_length_one(compiled, monkeypatch):
    monkeypatch.setattr(loops, "compiled", compiled)
    table = np.array([[0x3C, 0x00], [0x00, 0x00], [0x70, 0x08]], np.uint8)
    expected = [np.array([7, 0, 0, -8]) / 113**0.5, [0.6, -0.8, 0, 0], [0, 0, 0, 0]]
    assert loops.unit_rows(table, np.array([2, 0, 1])) == pytest.approx(np.array(expected))
    assert loops.unit_rows(table, np.array([], int)).shape == (0, 4)
    with pytest.raises((ValueError, IndexError)):
        loops.unit_rows(table, np.array([3]))


@both_ways
def test_a_value_is_found_in_any_of_its_key_s_slots(compiled, monkeypatch):
    monkeypatch.setattr(loops, "compiled", compiled)
    keys, shifts = np.array([[0x7123456789ABCD00, 0x0FEDCBA987654300]]), np.array([8, 17, 27])
    for shift in shifts:
        table = np.zeros(101, np.uint32)
        table[(keys[0, 0] >> shift) % 101] = 0x89ABCD00 + 200
        assert loops.cuckoo_bytes(table, keys, shifts).tolist() == [[200, 0]]
