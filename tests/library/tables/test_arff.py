import numpy as np
import pytest
from scipy.io import arff

from priora.codebook.columns import infer_codebook, read_findings
from priora.errors import InvalidInput, TooLarge
from tests.library.tables.cohort import ROWS, assert_is_the_cohort, read

HEADER = """% A comment, with an unpaired ' in it
@RELATION 'a cohort'
@attribute sex {Female, Male}
@ATTRIBUTE 'âge'\tINTEGER % in years
@attribute glucose real [0, 100]
@attribute grade{1,2,3}
@attribute "город" {'Lyon, FR',Zürich,東京}
@attribute diagnosis {sick,well,never_seen}

@data
"""
SMALL = "@relation r\n@attribute n numeric\n@attribute c {no,yes}\n@attribute s string\n@data\n"


@pytest.mark.parametrize("separator", [",", " , ", "\t"])
def test_an_arff_file_reads_as_its_csv_twin(separator):
    rows = [separator.join("?" if cell is None else repr(cell) for cell in row) for row in ROWS]
    frame = read((HEADER + "\n".join(rows)).replace("\n", "\r\n"), "cohort.arff")
    assert_is_the_cohort(frame)
    assert frame.index[0] == 11


def test_declared_states_keep_their_order_and_count_even_if_unseen_or_called_na():
    content = "@attribute g {severe,NA,mild,aa,Aa}\n@attribute y {a,b}\n@data\nNA,a\n?,b\nAa,a\n"
    frame = read(content, "x.arff")
    codebook = infer_codebook(frame, "y")
    assert codebook.findings[0].states == ("severe", "NA", "mild", "aa", "Aa")
    np.testing.assert_array_equal(read_findings(frame, codebook)[0][:, 0], [1, np.nan, 4])


def test_a_value_with_spaces_needs_no_quotes_between_commas():
    content = "@attribute g {well done, poor} % {a,b}\n@attribute n real\n@data\nwell done,\t1\n"
    frame = read(content, "x.arff")
    assert frame.to_numpy().tolist() == [["well done", "1"]]
    assert frame["g"].cat.categories.tolist() == ["well done", "poor"]


@pytest.mark.parametrize("row", ["1,,yes,a", "1,yes,a,", "1 yes a", "1,\tyes ,a"])
def test_spare_separators_are_skipped_as_weka_skips_them(row):
    assert read(SMALL + row, "x.arff").to_numpy().tolist() == [["1", "yes", "a"]]


def test_a_comment_may_be_in_any_encoding():
    assert len(read(b"% Universit\xe9\n" + SMALL.encode() + b"1,yes,a", "x.arff")) == 1


def test_a_sparse_row_omits_zeros_and_first_states():
    frame = read(SMALL + "{0 2.5, 2 'it\\'s {5}%'}\n{1 yes}\n{0 ?}, {1}\n", "x.arff")
    assert frame.to_numpy().tolist() == [
        ["2.5", "no", "it's {5}%"],
        ["0", "yes", ""],
        ["", "no", ""],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SMALL + "1,yes,a\n2,yess,b\n", "Row 7: 'yess' is not a declared state of 'c'.*'yes'"),
        (SMALL + "1,yes\n", "Row 6 has 2 value.*'s'"),
        (SMALL + "1,yes,'a\n", "Row 6, at character 7, opens a quote"),
        (SMALL + "1,yes,a,{3}\n", "Row 6 has a weight"),
        (SMALL + "{3 1}\n", "Row 6 is not a sparse row"),
        (SMALL.replace("s string", "n string"), "columns 1 and 3 the same name"),
        (SMALL.replace("string", "relational"), "Row 4 is not a line of an ARFF header"),
        (SMALL.replace("@data", ""), "no `@data`"),
        (SMALL.encode() + b"1,yes,\xe9\n", "Row 6, at character 7, is not UTF-8"),
    ],
)
def test_a_broken_file_is_refused_with_the_place_and_the_remedy(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content, "x.arff")


def test_a_sparse_file_is_measured_by_the_table_that_it_stands_for():
    with pytest.raises(TooLarge, match="when unpacked"):
        read(SMALL + "{}\n" * 100, "x.arff", limits={"unpacked_bytes": 500})


@pytest.mark.parametrize("name", ["dermatology", "pima_diabetes"])
def test_weka_files_read_as_scipy_reads_them(reference_data, name):
    path = reference_data / "cohorts" / f"{name}.arff"
    theirs, meta = arff.loadarff(path)
    frame = read(path.read_bytes(), path.name)
    for column in meta.names():
        if meta[column][0] == "nominal":
            assert frame[column].tolist() == theirs[column].astype(str).tolist()
        else:
            np.testing.assert_array_equal(
                frame[column].replace("", "nan").astype(float), theirs[column]
            )
