import numpy as np
import pandas as pd
import pytest

from priora.screening import profile, screen
from tests.library.screening.cohorts import patients, study, uploaded


def recorded(table, ill, well, values):
    """Values for these shares of the ill and of the well, and empty cells for the others."""
    ranks = table.groupby("diagnosis").cumcount() / table.groupby("diagnosis").transform("size")
    return pd.Series(values, table.index).where(
        ranks < np.where(table.diagnosis == "ill", ill, well)
    )


def cautions(screening):
    return {caution.kind: caution.columns for caution in screening.cautions}


@pytest.mark.parametrize(("ill", "well"), [(0.4, 0), (0.97, 0.05), (0.5, 0.3)])
def test_a_checkbox_is_kept_once_it_has_a_blank(ill, well):
    table = patients()
    frame = uploaded(table.assign(rash=recorded(table, ill, well, "x")))

    assert '`rash: {blank: "no"}`' in screen(frame, study()).codebook.unused["rash"]
    assert not screen(frame, study(variables={"rash": {"blank": "no"}})).codebook.unused


@pytest.mark.parametrize(
    ("ill", "values"), [(1, "x"), (0.6, np.arange(200) / 7), (0.6, ["I", "II", "III", "IV"] * 50)]
)
def test_a_blank_does_not_hide_a_presence_leak(ill, values):
    table = patients()
    frame = uploaded(table.assign(biopsy=recorded(table, ill, 0, values)))
    variables = {"biopsy": {"blank": "spared"}}

    assert (
        "gives the label away"
        in screen(frame, study(variables=variables)).codebook.unused["biopsy"]
    )
    assert "biopsy" in screen(frame, study(variables=variables, keep=["biopsy"])).codebook.position


def test_informative_blanks_get_a_caution_with_or_without_a_blank_state():
    table = patients(600)
    frame = uploaded(table.assign(lactate=recorded(table, 0.7, 0.4, np.arange(600) % 50 / 10)))
    declared = study(variables={"lactate": {"blank": "not measured"}})

    assert cautions(screen(frame, study())) == {"informative_blanks": ("lactate",)}
    assert cautions(screen(frame, declared)) == {"relies_on_blanks": ("lactate",)}
    assert profile(frame, declared)["columns"][-1]["range"] == [0, 4.9]


def test_random_blanks_in_many_columns_get_no_caution():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(200, 300))).add_prefix("x")
    table = patients().join(noise.mask(random.random(noise.shape) < 0.3))

    assert "informative_blanks" not in cautions(screen(table, study()))


def test_a_significant_but_small_difference_gets_no_caution():
    table = patients(20_000)
    table["lactate"] = recorded(table, 0.55, 0.5, np.random.default_rng(1).random(20_000))

    assert "informative_blanks" not in cautions(screen(table, study()))
