import csv
import io
import re
import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priora.errors import InvalidInput, TooLarge
from priora.tables import TableOptions, read_chunks
from priora.tables import delimited as reader
from tests.library.tables.cohort import NAMES, assert_is_the_cohort, delimited, read

CLEAN = delimited()
BODY = CLEAN.partition("\n")[2]
TWINS = {
    "clean": CLEAN,
    "semicolons": delimited(";"),
    "tabs": delimited("\t"),
    "bars": delimited("|"),
    "decimal commas": delimited(";", decimal=","),
    "quoted decimal commas": delimited(decimal=","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line endings": CLEAN.replace("\n", "\r\n", 3),
    "no last line ending": CLEAN.rstrip(),
    "all quoted": delimited(quote_all=True),
    "title": "Clinic export\n\n" + CLEAN,
    "title with commas": "Clinic A, ward 3, spring, exported by J\n" + CLEAN,
    "padded title": "Clinic export,,,,,\nDate:,2024-01-31,,,,\n,,,,,\n" + CLEAN,
    "title above semicolons": "Clinic A, ward 3\n" + delimited(";", decimal=","),
    "sep line": "sep=;\n" + delimited(";"),
    "empty rows": CLEAN.replace("well\n", "well\n\n,,,,,\n  \n , ,\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "delimiter after each row but the header": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "delimiter after the header alone": CLEAN.replace("\n", ",,\n", 1),
    "spaces after delimiters": delimited(", "),
    "spaces around quotes": delimited(" , ", quote_all=True),
    "tabs after delimiters": delimited(",\t", quote_all=True),
    "tabs at line ends": CLEAN.replace("\n", "\t\n"),
    "case": CLEAN.replace("Male,50", "MALE ,50").replace("Male,63", "male,63"),
    "codes as floats": re.sub(r",(\d),", r",\1.0,", CLEAN),
    "exponents": CLEAN.replace("5.4", "54e-1").replace("11.5", "1.15E+01"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    **{
        f"unknown as {mark}": CLEAN.replace(",,", f",{mark},") for mark in ["?", "NA", "n/a", "NaN"]
    },
}


@pytest.mark.parametrize("twin", TWINS)
def test_a_file_reads_as_its_clean_twin(twin):
    assert_is_the_cohort(read(TWINS[twin]))


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
def test_another_encoding_is_refused_until_it_is_stated(encoding):
    with pytest.raises(InvalidInput, match=r"Row 1, column \d, is not UTF-8.*`encoding`"):
        read(CLEAN.encode(encoding))
    assert_is_the_cohort(read(CLEAN.encode(encoding), encoding=encoding))


def test_a_late_undecodable_byte_is_found_by_row_and_column():
    data = ("age,city\n" + "50,Bern\n" * 200 + "41,Zürich\n").encode("cp1252")
    with pytest.raises(InvalidInput, match="Row 202, column 'city', is not UTF-8"):
        read(data)


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    frame = read('Title\n\nage,note\n50,"two\nlines"\n\n41,x\n')
    assert frame.to_dict("index") == {
        4: {"age": "50", "note": "two\nlines"},
        6: {"age": "41", "note": "x"},
    }


def test_a_nameless_column_is_named_by_its_position():
    frame = read(",age,,,n,y\n0,50,,a,7,1\n1,41,,b,8,0\n")
    assert list(frame) == ["Unnamed: 0", "age", "Unnamed: 3", "n", "y"]


@pytest.mark.parametrize("content", [BODY, CLEAN])
def test_supplied_names_serve_with_or_without_the_header(content):
    assert_is_the_cohort(read(content, columns=tuple(NAMES)))


def test_supplied_names_replace_a_header_only_when_told_to():
    other = "a,b,c,d,e,f\n" + BODY
    with pytest.raises(InvalidInput, match="Row 1 looks like a header"):
        read(other, columns=tuple(NAMES))
    assert_is_the_cohort(read(other, columns=tuple(NAMES), header_row=1))


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        "63.0,1,?\n67.0,0,3\n",
        "5,4;6,1;1\n2,5;3,5;0\n",
        "1.5  2 a\n 3.5 4 a\n",
        "y,n,a\nn,y,b\ny,n,a\n",
    ],
)
def test_a_first_row_of_data_is_kept_and_the_columns_are_numbered(content):
    frame = read(content, "cohort.data")
    assert list(frame)[:3] == ["column_1", "column_2", "column_3"]
    assert len(frame) == content.count("\n")


@pytest.mark.parametrize("first", ["0,1,2", "label,2019,2020", "oops,5,6"])
def test_a_first_row_that_could_be_either_is_asked_about(first):
    content = f"{first}\n7,8,9\n4,5,6\n"
    with pytest.raises(InvalidInput, match=r"Row 1 is not clearly a header.*`header_row`"):
        read(content)
    assert list(read(content, header_row=1)) == first.split(",")
    assert len(read(content, header_row=0)) == 3


def test_names_like_na_and_a_year_are_still_a_header():
    assert list(read("Na,K,age,2019\n140,4.1,50,1\n138,3.9,41,0\n")) == ["Na", "K", "age", "2019"]


def test_one_column_of_phrases_is_not_split_at_its_spaces():
    assert read("symptom\nchest pain\ncough\n")["symptom"].tolist() == ["chest pain", "cough"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Row 3 has 2 cell.*ends before 'c'"),
        ("a,b,c\n1,2,3\n4,5,6,7\n6,7,8\n", "Row 3 has 4 cell.*after 'c'.*quotes"),
        ("a,b,c\n1,x,\n4,Lyon, FR,\n6,y,8\n", "Row 3 has 4 cell"),
        ("a,b\n1,2,3\n4,5,6\n", "row 1 has too few cells"),
        ("a,b,a\n1,2,3\n", "Row 1 gives columns 1 and 3 the same name, 'a'"),
        ('a,b\n1,x\n2,"y\n3,z\n', "Row 3, column 2, opens a quote"),
        ('a,b\n1,x\n2,"y\n3,"z"\n4,w\n', "Row 3, column 2, opens a quote"),
        ("age,mass\nyears,kg\n50,70\n41,65\n", "Rows 1 and 2 both look like a header"),
        ("id,n\na,1\nb,2\nTotal,3\n", "Row 4 has 'Total' in column 'id'"),
        ("a,b,\n" + "1,2,\n" * 99 + "1,2,see notes\n", "Row 101 has a value in column 3"),
        ("", "empty"),
        ("a,b\n", "no rows"),
    ],
)
def test_a_broken_file_is_refused_with_the_place_and_the_remedy(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


def test_a_state_called_total_and_an_inch_mark_are_data():
    frame = read("resection,height\ntotal,5'11\"\npartial,6'\ntotal,5'2\"\n")
    assert frame["height"].tolist() == ["5'11\"", "6'", "5'2\""]


@pytest.mark.parametrize(
    "content",
    [
        'n,y\n"1,234",a\n950,b\n',
        'n,m\n"1,234",5.4\n950,6\n',
        "n;m\n1,234;a\n2,500;b\n",
        "n;m\n5,4;1.234\n6;7\n",
    ],
)
def test_a_thousands_mark_is_never_guessed(content):
    with pytest.raises(InvalidInput, match=r"Row 2 has '\d,\d+' in column 'n'.*`decimal`"):
        read(content)


@pytest.mark.parametrize(
    ("decimal", "cells", "plain"),
    [
        (".", ["1,234", "1,234,567.5", "0.5", "?"], ["1234", "1234567.5", "0.5", "?"]),
        (",", ["1,234", "1.234", "1.234,5", "<0,5"], ["1.234", "1234", "1234.5", "<0.5"]),
        (",", ["5.4", "1.234"], ["5.4", "1.234"]),
        (None, ["1\u00a0234,5", "1,234", "not done"], ["1234.5", "1.234", "not done"]),
        (None, ["1,2", "1,2,3", "2", "3"], ["1,2", "1,2,3", "2", "3"]),
    ],
)
def test_numbers_are_made_plain_by_the_stated_or_evident_mark(decimal, cells, plain):
    content = "n;y\n" + "".join(f"{cell};a\n" for cell in cells)
    assert read(content, decimal=decimal)["n"].tolist() == plain


def test_verbatim_chunks_hold_the_cells_as_typed():
    data = b"id;mass;note\n007;70,50; a \n;;\n1e5;NA;\n"
    (chunk,) = read_chunks(io.BytesIO(data), "x.csv", verbatim=True)
    assert chunk.to_numpy().tolist() == [["007", "70,50", " a "], ["1e5", "NA", ""]]
    assert read(data).to_numpy().tolist() == [["007", "70.50", "a"], ["1e5", "NA", ""]]


@given(
    st.lists(st.lists(st.text('a1 ,;"\n\ré', max_size=5), min_size=2, max_size=2), min_size=1),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 60),
)
def test_whatever_the_csv_module_writes_is_read_back_wherever_pieces_end(rows, quoting, piece):
    rows = [[f"x{first}", "|", f"x{second}"] for first, second in rows]
    written = io.StringIO()
    csv.writer(written, quoting=quoting).writerows([["a", "b", "c"], *rows])
    file = io.BytesIO(written.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "CHUNK_CHARACTERS", piece)
        options = TableOptions(delimiter=",", header_row=1)
        frame = pd.concat(read_chunks(file, "x.csv", options, verbatim=True))
    assert frame.to_numpy().tolist() == rows
    assert frame.index.tolist() == list(range(2, len(rows) + 2))


def test_a_long_file_is_streamed_and_left_open():
    file = io.BytesIO(b"id,note\n" + (b"007," + b"x" * 95 + b"\n") * 150_000)
    chunks = read_chunks(file, "long.csv")
    first = next(chunks)
    assert file.tell() < len(file.getvalue()) / 3
    assert len(first) + sum(map(len, chunks)) == 150_000
    assert not file.closed


def test_a_file_past_a_limit_is_refused_before_its_end():
    with pytest.raises(TooLarge, match="more than 8 rows"):
        read(CLEAN, limits={"rows": 8})
    with pytest.raises(TooLarge, match="more than 5,000 columns"):
        read("a," * 5000 + "a\n")
    with pytest.raises(TooLarge, match="a line of"):
        read("a" * 5_000_000)
    assert_is_the_cohort(read(CLEAN, limits={"rows": 9, "columns": 6}))
