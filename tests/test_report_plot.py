"""`--plot`, and the rows that are kept for drawing."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from reader import columns
from support import EXAMPLES

from fmu_components.cli import main
from fmu_components.report.envelope import Envelope

SUPPLY_CHAIN = EXAMPLES / "supply_chain" / "system.toml"
ECHELONS = ("shop", "wholesaler", "distributor", "factory")


@pytest.fixture
def plotted(tmp_path, monkeypatch):
    """Run with --plot, and give the CSV and each axis with its lines by name."""
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda figure, *a, **k: (figures.append(figure), save(figure, *a, **k)))

    def run(*arguments):
        assert (
            main(list(map(str, ("run", *arguments, "-o", tmp_path / "out.csv", "--plot", tmp_path / "out.png")))) == 0
        )
        lines = [{line.get_label().strip(): line for line in axes.lines} for axes in figures[-1].axes]
        return columns(tmp_path / "out.csv"), figures[-1].axes, lines

    return run


def test_the_orders_of_all_echelons_share_an_axis(plotted):
    result, _, (orders, stocks) = plotted(SUPPLY_CHAIN)
    assert list(orders) == ["demand.y", *(f"{name}_orders.y" for name in ECHELONS)]
    assert list(stocks) == [f"{name}.load" for name in ECHELONS]
    assert all((line.get_ydata() == result[name]).all() for name, line in orders.items())


def test_signals_of_another_size_get_their_own_axis(plotted):
    _, axes, lines = plotted(EXAMPLES / "district_heating" / "system.toml")
    assert sorted(map(list, lines)) == [
        ["heat.y"],
        ["main.velocity", "branch.velocity"],
        ["plant.y [°C]", "main.y [°C]", "junction.y", "branch.y"],
    ]
    assert axes[-1].get_xlabel() == "time [s]"


def test_overlays_come_first(plotted):
    _, _, lines = plotted(SUPPLY_CHAIN, "--overlay", "shop*", "--overlay", "factory.load", "demand.y")
    assert list(map(list, lines[:2])) == [["shop_orders.y", "shop.load"], ["factory.load", "demand.y"]]


def test_epoch_times_are_spelt_out(plotted):
    _, axes, _ = plotted("DelayN", "--set", "inflow=1", "--start-time", 1700000000, "--stop-time", 1700000060)
    assert "1700000020" in [label.get_text() for label in axes[-1].get_xticklabels()]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--overlay", "shop.lod", "--plot", "out.png"], "Did you mean 'shop.load'?"),
        (["--overlay", "shop.load"], "no effect"),
    ],
)
def test_a_wrong_overlay_is_refused(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["run", str(SUPPLY_CHAIN), *options]) == 2 and message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(5))
def test_an_envelope_keeps_recorded_points_with_the_extremes(seed):
    random = np.random.default_rng(seed)
    rows = np.column_stack([np.arange(100_000.0), random.normal(size=(100_000, 3)).cumsum(axis=0)])
    envelope = Envelope(500)
    for chunk in np.split(rows, np.unique(random.integers(1, len(rows), 10**seed))):
        envelope(chunk)
    for column in range(3):
        times, values = envelope.points(column)
        assert (rows[times.astype(int), column + 1] == values).all() and (np.diff(times) > 0).all()
        assert (values.min(), values.max()) == (rows[:, column + 1].min(), rows[:, column + 1].max())
        assert times[[0, -1]].tolist() == [0, 99_999] and len(times) <= 500 and np.diff(times).max() < 2048


def test_an_overlay_takes_an_array_and_each_lane_has_its_unit(plotted, tmp_path):
    (tmp_path / "in.csv").write_text("time [h],Art,inflow [kg/h]\n0,A,1\n0,B,100\n")
    options = ("--lanes", "Art", "--set", "nOutflows=2", "--stop-time", 9, "--overlay", "splitOutflow")
    _, axes, lines = plotted("PureDelay", "--input", tmp_path / "in.csv", *options)
    assert len(lines[0]) == 4 and "[kg/h]" in axes[0].get_ylabel()


@pytest.mark.parametrize(
    ("options", "is_sampled"), [((), False), (("--stop-time", 5000), True), (("--output-interval", 7), True)]
)
def test_counts_are_steps_only_if_each_event_has_a_row(options, is_sampled, plotted):
    _, _, (lines,) = plotted(EXAMPLES / "packets" / "system.toml", "--record", "link.size", *options)
    drawn = {name: line.get_drawstyle() for name, line in lines.items()}
    assert drawn == ({"link.size, sampled": "default"} if is_sampled else {"link.size": "steps-post"})
