import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from kgstore.model.associations import PairTable, digest, sql_digest
from kgstore.query.understand.beam import best_paths
from kgstore.store.arrays import Folder
from kgstore.text import loops


def brute_force(spans, unary, pair):
    """The score of every reading, the best first."""

    def tilings(at):
        if at == spans[-1][1]:
            yield []
        for start, end, low, high in spans:
            if start == at:
                yield from ([range(low, high), *rest] for rest in tilings(end))

    return sorted(
        (
            sum(unary[c] for c in chosen) + sum(pair[a, b] for a, b in itertools.combinations(chosen, 2))
            for tiling in tilings(0)
            for chosen in itertools.product(*tiling)
        ),
        reverse=True,
    )


def random_lattice(seed, length, senses):
    chance = np.random.default_rng(seed)
    spans, count = [], 0
    for start in range(length):
        for end in range(start + 1, min(length, start + 3) + 1):
            if end == start + 1 or chance.random() < 0.4:
                size = int(chance.integers(1, senses + 1))
                spans.append((start, end, count, count + size))
                count += size
    pair = chance.normal(size=(count, count)).astype(np.float32)
    return spans, chance.normal(size=count).astype(np.float32), pair + pair.T


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 5))
def test_the_search_finds_the_best_readings_of_brute_force(seed, length):
    spans, unary, pair = random_lattice(seed, length, senses=3)
    paths = best_paths(spans, unary, pair, width=128, top=5)
    assert [path.score for path in paths] == pytest.approx(brute_force(spans, unary, pair)[:5], abs=1e-4)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([1, 3, 128]))
def test_a_path_tiles_the_words_and_has_the_score_it_claims_under_any_beam(seed, length, width):
    spans, unary, pair = random_lattice(seed, length, senses=4)
    for score, chosen, candidates in best_paths(spans, unary, pair, width, top=3):
        assert [spans[n][0] for n in chosen] + [length] == [0] + [spans[n][1] for n in chosen]
        assert all(spans[n][2] <= c < spans[n][3] for n, c in zip(chosen, candidates, strict=True))
        total = unary[candidates].sum() + sum(pair[a, b] for a, b in itertools.combinations(candidates, 2))
        assert score == pytest.approx(total, abs=1e-3)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([1, 3, 128]), st.sampled_from([1, 4]))
def test_both_searches_break_ties_alike(seed, length, width, top):
    spans, unary, pair = random_lattice(seed, length, senses=4)
    found = best_paths(spans, unary.round(), pair.round(), width, top)
    with mock.patch.object(loops, "compiled", None):
        assert best_paths(spans, unary.round(), pair.round(), width, top) == found


@pytest.mark.parametrize("compiled", [loops.compiled, None], ids=["compiled", "python"])
@pytest.mark.parametrize("size", [0, 1, 300])
def test_the_pair_table_gives_back_every_cell_and_nothing_else(tmp_path, monkeypatch, size, compiled):
    monkeypatch.setattr(loops, "compiled", compiled)
    rows, columns = (np.array([digest(kind, str(n)) for n in range(size + 2)]) for kind in ("ir", "np"))
    chance = np.random.default_rng(0)
    dense = chance.uniform(0.5, 9, (size + 2, size + 2)).astype(np.float32)
    dense[(chance.random(dense.shape) < 0.5) | (size == 0)] = 0
    keys = rows[:, None] ^ columns
    PairTable.save(Folder(tmp_path), "cells", keys[dense > 0], dense[dense > 0])
    table = PairTable(Folder(tmp_path), "cells")
    found = table.get(keys)
    assert found == pytest.approx(dense, abs=0.03)
    assert not found[dense == 0].any()

    lines, weights = np.column_stack([rows, rows[::-1]]), np.array([1, 0.5], np.float32)
    sums = found + found[::-1] / 2
    assert table.sums(lines, weights, [*columns, 0]) == pytest.approx(
        np.pad(sums, [(0, 0), (0, 1)]), abs=1e-4
    )
    added = np.ones((size + 2, 1), np.float32)
    table.add(added, lines, weights, [(1, 2, columns[0], 0, 2.0), (1, 2, columns[1], 0, 3.0)])
    assert added[:, 0] == pytest.approx([1, 1 + sums[1, :2] @ [2, 3], *[1] * size], abs=1e-4)


def test_python_and_sql_name_a_row_alike():
    import duckdb

    query = f"SELECT {sql_digest('$kind', '$name')}"
    assert duckdb.execute(query, {"kind": "np", "name": "café 東京"}).fetchall() == [
        (digest("np", "café 東京"),)
    ]
