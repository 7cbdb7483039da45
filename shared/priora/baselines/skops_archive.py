"""Reads the baselines of format 1, which are skops archives.

Such a zip file has a tree of objects in `schema.json`, each with its class path and attributes,
and their arrays as .npy members. It is read here as data and translated to the document that
`archive.read` gives, so neither skops nor any of the stored classes is needed. The paths and
attribute names below are those in the files: they must not follow later renames.
"""

import json
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

import numpy as np

from priora.baselines.archive import read_array

SCHEMA = "schema.json"


@dataclass(frozen=True)
class _StoredObject:
    """Attributes are decoded on demand, since most of scikit-learn's are not needed."""

    file: ZipFile
    path: str
    nodes: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return _decode(self.file, self.nodes[name])

    def attributes(self, *names: str) -> dict[str, Any]:
        """The named attributes or else all, keyed without scikit-learn's trailing underscore."""
        return {name.removesuffix("_"): self[name] for name in names or self.nodes}


def read(file: ZipFile) -> Any:
    return _translate(_decode(file, json.loads(file.read(SCHEMA))))


def _decode(file: ZipFile, node: dict[str, Any]) -> Any:
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(node["content"])
        case "NdArrayNode":
            array = read_array(file, node["file"])
            return array if array.ndim else array.item()
        case "BytesNode":
            return np.frombuffer(file.read(node["file"]), np.uint8)
        case "ListNode" | "TupleNode":
            return [_decode(file, item) for item in node["content"]]
        case "DictNode":
            return {name: _decode(file, item) for name, item in node["content"].items()}
        case "ObjectNode":
            path = f"{node['__module__']}.{node['__class__']}"
            return _StoredObject(file, path, node["content"]["content"])
    raise ValueError(f"A baseline holds no {node['__loader__']}.")


def _translate(old: Any) -> Any:
    if not isinstance(old, _StoredObject):
        return old
    kind, members = _kind_and_members(old)
    return {"kind": kind} | {name: _translate(value) for name, value in members.items()}


def _kind_and_members(old: _StoredObject) -> tuple[str, dict[str, Any]]:
    match old.path.removeprefix("priora.baselines."):
        case "baseline.Baseline":
            members = old.attributes()
            members["predictor"] = members.pop("estimator")
            return "baseline", members
        case "calibration.Calibration":
            return "platt_scaling", old.attributes()
        case "encoding.Native":
            return "native_encoding", old.attributes()
        case "encoding.Numeric":
            return "numeric_encoding", old.attributes()
        case "encoding.Components":
            return "principal_components", old.attributes()
        case "sklearn.dummy.DummyClassifier":
            return "class_prior", {"shares": old["class_prior_"]}
        case "sklearn.linear_model._logistic.LogisticRegression":
            return "logistic_regression", {"weights": old["coef_"].T, "biases": old["intercept_"]}
        case "sklearn.neural_network._multilayer_perceptron.MLPClassifier":
            return "mlp", {"weights": old["coefs_"], "biases": old["intercepts_"]}
        case "svm.SVM" | "svm.NuSVM":
            return "svm", _svm(old["machines_"], old["n_features_in_"])
        case "naive_bayes.NaiveBayes":
            names = "log_prior_", "means_", "variances_", "tables_", "states"
            return "naive_bayes", old.attributes(*names)
        case "neighbours.Neighbours":
            return "knn", old.attributes("points_", "labels_", "k")
        case "ensembles.RandomForest":
            return "random_forest", old["trees_"].attributes()
        case "ensembles.GradientBoosting":
            return "gradient_boosting", old["trees_"].attributes() | old.attributes("start_")
        case "j48.J48":
            names = "feature_", "first_", "threshold_", "rows_", "shares_"
            return "c45", old.attributes(*names, "states")
        case "kstar.KStar":
            names = "columns_", "labels_", "distinct_", "counts_", "starts_"
            return "kstar", old.attributes(*names, "blend", "states")
        case "boosters.CatBoost" | "boosters.XGBoost" | "boosters.LightGBM" as path:
            return path.removeprefix("boosters.").lower(), old.attributes("saved_")
    raise ValueError(f"A baseline holds no {old.path}.")


def _svm(machines: list[_StoredObject | None], features: int) -> dict[str, Any]:
    """A class had None if it needed no machine or had no solution. The rest share a kernel."""
    fitted = next(filter(None, machines), None)
    no_vectors = np.zeros((features, 0))
    return {
        "kernel": fitted["kernel"] if fitted else "rbf",
        "gamma": fitted["_gamma"] if fitted else 1.0,
        "degree": fitted["degree"] if fitted else 1,
        "vectors": [m["support_vectors_"].T.copy() if m else no_vectors for m in machines],
        "coefficients": [m["dual_coef_"][0] if m else np.zeros(0) for m in machines],
        "intercepts": np.array([m["intercept_"][0] if m else 0.0 for m in machines]),
    }
