"""The public cohorts, read as a study of each would read them."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from priora.codebook.columns import infer_codebook, read_column, read_findings
from priora.codebook.declarations import Declaration
from priora.tables import TableOptions, read_table
from priora_trainer.cohort import Cohort

_HEART = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num"
_CYTOLOGY = "id clump size shape adhesion epithelial nuclei chromatin nucleoli mitoses class"


def cohort_of(frame, target, group=None, ignore=(), nominal=()):
    declared = dict.fromkeys(nominal, Declaration(kind="category", ordered=False))
    unused = dict.fromkeys(filter(None, [group, *ignore]), "Not a finding.")
    codebook = infer_codebook(frame, target, declared, unused)
    labels = read_column(frame[target], codebook.target)[0].astype(np.intp)
    groups = pd.factorize(frame[group])[0] if group else np.arange(len(frame))
    return Cohort(codebook, read_findings(frame, codebook)[0], labels, groups)


def real_cohorts() -> Iterator[tuple[str, Cohort]]:
    def read(filename, columns=""):
        with Path(os.environ["PRIORA_REFERENCE_DATA"], "cohorts", filename).open("rb") as file:
            return read_table(file, filename, TableOptions(columns=tuple(columns.split()) or None))

    voice, ms = read("parkinson_voice.csv"), read("ms_conversion.csv")
    yield "Parkinson voice", cohort_of(voice, "Status", "ID", ["Recording"])
    leaks = [ms.columns[0], "Initial_EDSS", "Final_EDSS"]
    yield "MS conversion", cohort_of(ms, "group", None, leaks, ["Initial_Symptom"])
    heart, nominal = read("heart_cleveland.data", _HEART), ["cp", "restecg", "slope", "thal"]
    ill = heart.assign(num=heart["num"].astype(float) > 0)
    yield "Heart, two classes", cohort_of(ill, "num", nominal=nominal)
    yield "Heart, five classes", cohort_of(heart, "num", nominal=nominal)
    yield "Wisconsin", cohort_of(read("breast_cancer_wisconsin.data", _CYTOLOGY), "class", "id")
    yield "Ljubljana", cohort_of(read("breast_cancer_ljubljana.arff"), "Class")
    yield "Dermatology", cohort_of(read("dermatology.arff"), "class")
    yield "Pima", cohort_of(read("pima_diabetes.arff"), "class")
    yield "Hypothyroid", cohort_of(read("hypothyroid.arff"), "Class")
    yield "Cardiovascular", cohort_of(read("cardiovascular_70k.csv"), "cardio", ignore=["id"])
