import pytest

from priora.codebook.units import convert
from priora.errors import InvalidInput


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ((1.2, "g/L", "mg/dL"), 120),
        ((98.6, "[degF]", "Cel"), 37),
        ((150, "[lb_av]", "kg"), 68.0388555),
        ((4.5, "10*3/uL", "10*9/L"), 4.5),
        ((2, "m[IU]/L", "u[iU]/mL"), 2),
        ((0.45, "L/L", "%"), 45),
        ((72, "{beats}/min", "/min"), 72),
        ((7.4, "[pH]", "[pH]"), 7.4),
        ((5, "mmol/L", "mg/dL", 180), 90),
        ((90, "mg/dL", "mmol/L", 180), 5),
        ((3, "mg/mmol", "mg/g", 120), 25),
        ((5, "meq/L", "mmol/L", None, 2), 2.5),
        ((5, "meq/L", "mg/dL", 40, 2), 10),
    ],
)
def test_a_conversion_is_exact_enough_to_land_on_a_cut(asked, expected):
    assert convert(*asked) == expected


@pytest.mark.parametrize(
    ("given", "wanted", "message"),
    [
        ("mmol/L", "mg/dL", "molar_mass"),
        ("meq/L", "mmol/L", "valence"),
        ("mmol/mol", "%", "another kind of ratio"),
        ("/[HPF]", "/[LPF]", "something else"),
        ("[IU]/L", "/L", "something else"),
        ("kg", "mg/dL", "something else"),
        ("[pH]", "mol/L", "cannot be converted"),
        ("10*999999999", "1", "not a UCUM unit"),
        ("((10*99)99)99", "1", "not a UCUM unit"),
    ],
)
def test_a_conversion_that_could_be_wrong_is_refused(given, wanted, message):
    with pytest.raises(InvalidInput, match=message):
        convert(1, given, wanted)
