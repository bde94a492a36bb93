"""`Aggregator` gives the backtest's numbers, and keeps its state whole."""

import copy
import os
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from aggregation_cases import LEARNERS, confidences, history
from numpy.testing import assert_array_equal

import fastol as fo

NAMES = ["a", "b", "c", "é"]
every_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)


def trained(experts=NAMES):
    live = fo.Aggregator(experts, fo.BOA, loss="pinball", tau=0.8)
    live.update(*history())
    return live


@every_learner
def test_one_call_batches_and_single_rows_give_the_same_weights(make):
    forecasts, y = history(gaps=True)
    awake = confidences(forecasts.shape)
    weights = []
    for pieces in (
        [slice(None)],
        [slice(0, 1), slice(1, 1), slice(1, 19), slice(19, 60)],
        range(60),
    ):
        live = fo.Aggregator(4, make(fo, 4))
        for rows in pieces:
            live.update(forecasts[rows], y[rows], awake[rows])
        weights.append(live.weights)
    assert_array_equal(weights[1], weights[0])
    assert_array_equal(weights[2], weights[0])
    assert np.ptp(weights[0]) > 0


@every_learner
@pytest.mark.parametrize(("block", "delay"), [(1, 0), (6, 4)])
def test_a_daily_job_gives_the_backtests_numbers(make, block, delay, tmp_path):
    forecasts, y = history(30, gaps=True)
    options = {"learner": make(fo, 4), "loss": "pinball", "tau": 0.7}
    path, learnt, issued = tmp_path / "state", 0, []
    fo.save(fo.Aggregator(NAMES, **options), path)
    for today in range(0, 30, block):
        live, known = fo.load(path), max(0, today - delay)
        live.update(forecasts[learnt:known], y[learnt:known])
        issued.extend(live.predict(forecasts[today : today + block]))
        fo.save(live, path)
        learnt = known
    backtest = fo.aggregate(forecasts, y, block=block, delay=delay, **options)
    assert_array_equal(issued, backtest.prediction)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_columns_are_matched_by_name(frame):
    forecasts, y = history()
    shuffled = frame({NAMES[j]: forecasts[:, j] for j in (2, 0, 3, 1)})
    live = fo.Aggregator(NAMES, fo.BOA, loss="pinball", tau=0.8)
    live.update(shuffled, y)
    assert_array_equal(live.weights, trained().weights)
    assert_array_equal(live.predict(shuffled), live.predict(forecasts))


@pytest.mark.parametrize("row", [dict, pd.Series, lambda cells: pd.Series(cells, dtype=object)])
def test_one_round_by_name_gives_a_number(row):
    live = trained()
    forecast = live.predict(
        row({"é": 4, "c": None, "b": 2, "a": 1}), awake={"b": 0.5} | {"a": 1, "c": 1, "é": 1}
    )
    weights = live.weights * [1, 0.5, 0, 1]
    assert type(forecast) is float
    assert forecast == pytest.approx(weights @ [1, 2, 0, 4] / weights.sum())


@pytest.mark.parametrize("names", [["b", "a"], [1, 0]])
def test_a_row_of_a_frame_is_matched_as_the_frame_is(names):
    frame = pd.DataFrame([[10.0, 20.0]], columns=["a", "b"] if "a" in names else None)
    row = next(frame.itertuples(index=False)) if "a" in names else frame.iloc[0]
    live = fo.Aggregator(names, fo.Hedge(2, 1.0, prior=[3, 1]))
    assert [live.predict(row), *live.predict(frame)] == pytest.approx([17.5, 17.5])


def test_labels_that_pandas_made_up_are_not_names():
    frame = pd.DataFrame({"past week": [10.0], "past month": [20.0]})
    live = fo.Aggregator(frame.columns, fo.Hedge(2, 1.0, prior=[3, 1]))
    for row in (next(frame.itertuples(index=False)), pd.Series([10, 20])):
        assert live.predict(row) == pytest.approx(12.5)


def test_an_aggregator_made_from_a_count_takes_columns_in_order():
    forecasts, _ = history()
    assert_array_equal(
        trained(4).predict(pd.DataFrame(forecasts, columns=list("dcba"))),
        trained().predict(forecasts),
    )


@pytest.mark.parametrize(
    ("forecasts", "y", "message"),
    [
        (dict.fromkeys([*NAMES, "z"], 1), 1, r"unknown experts \['z'\]"),
        (dict.fromkeys(NAMES[1:], 1), 1, r"lacks the experts \['a'\]"),
        (dict.fromkeys(range(1000), 1), 1, "and 990 more"),
        ([1, 2, 3], 1, "3 columns for 4 experts"),
        ([[1, 2, 3, 4]] * 2, 1, "each of the 2 rows"),
        ([[1, 2, 3, 4], [1, 2, np.inf, 4]], [1, 1], "row 1, column 2"),
        ([[1, 2, 3, 4], [1e130, 2, 3, -1e120]], [1, 1], "row 1.*overflow"),
    ],
)
def test_a_failed_update_learns_nothing(forecasts, y, message):
    live = fo.Aggregator(NAMES, fo.BOA)
    live.update(*history())
    before = pickle.dumps(live)
    with pytest.raises(ValueError, match=message):
        live.update(forecasts, y)
    assert pickle.dumps(live) == before


def test_predicting_changes_nothing():
    live = trained()
    before = pickle.dumps(live)
    live.predict(history(seed=5, gaps=True)[0])
    live.weights[:] = 0
    live.names.reverse()
    assert pickle.dumps(live) == before


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    fo.save(trained(), tmp_path / "state")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        fo.save(fo.Aggregator(2), tmp_path / "state")
    assert_array_equal(fo.load(tmp_path / "state").weights, trained().weights)
    assert os.listdir(tmp_path) == ["state"]


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_continue_alike_and_apart(clone):
    live = trained()
    other = clone(live)
    other.update(*history(seed=1))
    assert_array_equal(live.weights, trained().weights)
    live.update(*history(seed=1))
    assert_array_equal(other.weights, live.weights)
    assert repr(other) == f"Aggregator({NAMES!r}, {fo.BOA(4)!r}, loss='pinball', tau=0.8)"


def test_an_update_from_inside_an_update_is_refused():
    class Meddler(fo.reference.MLPoly):
        def update(self, g):
            live.update([1, 2], 1)

    live = fo.Aggregator(2, Meddler)
    with pytest.raises(RuntimeError, match="already in use"):
        live.update([1, 2], 1)
    assert live.weights.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("experts", "error"),
    [
        ("ab", TypeError),
        ({"a"}, TypeError),
        (np.eye(2), TypeError),
        (pl.DataFrame({"a": [1.0]}), TypeError),
        (["a", "a"], ValueError),
        ([], ValueError),
        (0, ValueError),
    ],
)
def test_bad_experts_are_refused(experts, error):
    with pytest.raises(error, match="experts"):
        fo.Aggregator(experts)
