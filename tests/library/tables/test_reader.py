import io
import subprocess
import sys

import fsspec
import pandas as pd
import pytest
from marshmallow import ValidationError

from priora.codebook.columns import infer_codebook, read_findings
from priora.errors import InvalidInput
from priora.study.table import TableOptionsSchema
from priora.tables import TableOptions, read_table
from tests.library.tables.cohort import NAMES, ROWS, assert_is_the_cohort, delimited, read


@pytest.mark.parametrize(
    ("name", "target", "rows", "classes", "unknowns"),
    [
        ("als_synthetic.csv", "patient_type", 204, 4, None),
        ("breast_cancer_ljubljana.arff", "Class", 286, 2, 9),
        ("breast_cancer_wisconsin.data", "column_11", 699, 2, 16),
        ("cardiovascular_70k.csv", "cardio", 70_000, 2, 0),
        ("dermatology.arff", "class", 366, 6, 8),
        ("heart_cleveland.data", "column_14", 303, 5, 6),
        ("hypothyroid.arff", "Class", 3772, 4, None),
        ("ms_conversion.csv", "group", 273, 2, 2 + 2 * 148),
        ("parkinson_voice.csv", "Status", 240, 2, 0),
        ("pima_diabetes.arff", "class", 768, 2, 0),
    ],
)
def test_public_cohorts_read_as_published(reference_data, name, target, rows, classes, unknowns):
    frame = read((reference_data / "cohorts" / name).read_bytes(), name)
    codebook = infer_codebook(frame, target)
    values, invalid_cells = read_findings(frame, codebook)
    assert (len(frame), len(codebook.target.states), invalid_cells) == (rows, classes, [])
    assert set(codebook.unused) <= {"id", "TBG"}
    assert unknowns in (None, pd.isna(values).sum())


def test_a_file_is_read_through_fsspec_whatever_its_position(tmp_path):
    (tmp_path / "a.csv").write_bytes(delimited().encode())
    pd.DataFrame(ROWS, columns=NAMES).to_parquet(tmp_path / "a.parquet")
    pd.DataFrame(ROWS, columns=NAMES).to_excel(tmp_path / "a.xlsx", index=False)
    store = fsspec.filesystem("file")
    for path in tmp_path.iterdir():
        with fsspec.spec.AbstractBufferedFile(store, str(path), block_size=64) as file:
            file.read(10)
            assert_is_the_cohort(read_table(file, path.name))


def test_a_share_of_the_rows_is_sampled_in_runs_throughout_the_file(monkeypatch):
    monkeypatch.setattr("priora.tables.delimited.CHUNK_CHARACTERS", 1000)
    content = "n,class\n" + "".join(f"{n},{n // 500}\n" for n in range(2000))
    sample = read_table(io.BytesIO(content.encode()), "sorted.csv", share=0.1)
    assert 200 <= len(sample) < 220
    assert set(sample["class"]) == set("0123")
    assert (sample["n"].astype(int) == sample.index - 2).all()
    assert (sample.index.diff() == 1).mean() > 0.9


def test_an_unknown_extension_is_refused_with_the_known_ones():
    with pytest.raises(InvalidInput, match=r"\.gz file .* \.csv"):
        read(b"\x1f\x8b", "cohort.csv.gz")


def test_options_load_from_a_query_string_or_a_study():
    loaded = TableOptionsSchema().load({"delimiter": "tab", "header_row": "3", "sheet": 2024})
    assert loaded == TableOptions(delimiter="\t", header_row=3, sheet="2024")


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "base64"},
        {"delimiter": ";;"},
        {"decimal": ";"},
        {"header_row": -1},
        {"columns": []},
        {"columns": ["a", ""]},
    ],
)
def test_options_that_cannot_work_are_refused_by_name(options):
    with pytest.raises(ValidationError) as refusal:
        TableOptionsSchema().load(options)
    assert refusal.value.messages.keys() == options.keys()


def test_studies_and_codebooks_load_without_pandas_or_numba():
    program = "import sys, priora.study, priora.codebook, priora.tables; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"pandas", "numba", "pyarrow", "sklearn"} & set(loaded)


def test_a_table_is_read_and_coded_without_numba():
    program = "import sys, priora.tables.reader, priora.codebook.columns; print(*sys.modules)"
    assert (
        "numba" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()
    )
