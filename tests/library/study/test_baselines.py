"""The `baselines`, `selection` and `tuning` sections of a study."""

import re

import pytest

from priora.baselines.catalogue import ClassifierSpec
from priora.errors import InvalidInput
from priora.study import load_study
from priora.study.baselines import Selection
from priora.study.definition import fits_per_fold


def study(**sections):
    return load_study({"model": "m", "target": "t", **sections})


def test_a_selection_is_one_mapping_or_a_list_in_which_a_name_will_do():
    wrapper = {"method": "wrapper", "search": "best_first", "classifier": "knn"}
    assert study(selection=wrapper).selection == (Selection(**wrapper),)
    assert study(selection=["none", wrapper]).selection == (Selection("none"), Selection(**wrapper))


def test_a_whole_number_given_for_a_share_stays_a_share():
    fixed = study(tuning={"fixed": {"svm_rbf": {"C": 2}}}).tuning.fixed
    assert repr(fixed["svm_rbf"]["C"]) == "2.0"


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("baselines", ["random_forrest"], "Did you mean 'random_forest'?"),
        ("baselines", ["knn", "knn"], "more than once"),
        ("selection", {"method": "wraper"}, "Did you mean 'wrapper'?"),
        ("selection", {"method": "cfs", "search": "bestfirst"}, "Did you mean 'best_first'?"),
        ("selection", {"method": "wrapper", "classifier": "KNN"}, "Did you mean 'knn'?"),
        ("selection", {"method": "cfs", "classifier": "knn"}, "means nothing to the method cfs"),
        ("selection", {"method": "pca", "search": "best_first"}, "needs `ranker`"),
        (
            "selection",
            {"method": "cfs", "search": "ranker", "direction": "forward"},
            "no direction",
        ),
        ("selection", {"method": "cfs", "direction": "backward", "count": 3}, "cannot stop"),
        ("selection", {"method": "wrapper", "parameters": {"k": 1}}, "Name the `classifier`"),
        ("selection", ["pca", {"method": "pca", "variance": 0.5}], "its own `name`"),
        ("selection", 3, "Invalid input type"),
        ("tuning", {"objective": "acuracy"}, "Did you mean 'accuracy'?"),
        ("tuning", {"fixed": {"knnn": {"k": 1}}}, "Did you mean 'knn'?"),
        ("tuning", {"fixed": {"j48": {"confidance": 0.1}}}, "Did you mean 'confidence'?"),
        ("tuning", {"fixed": {"knn": {"k": 1.5}}}, "a whole number from 1 to 100"),
        ("tuning", {"fixed": {"svm_polynomial": {"degree": 9}}}, "one of (2, 3)"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(key, value, message):
    with pytest.raises(InvalidInput, match=re.escape(message)) as refusal:
        study(**{key: value})
    assert refusal.value.fields[0].startswith(key)


def test_a_classifier_whose_package_is_absent_gives_the_install_command():
    with pytest.raises(InvalidInput, match="`boosters` extra"):
        ClassifierSpec("absent.Booster", package="absent_booster").require_package()


def test_a_folds_size_counts_candidates_trials_and_wrappers():
    assert fits_per_fold(study()) == 2
    assert fits_per_fold(study(selection=["none", "cfs", "pca"], tuning={"trials": 9})) == 60
    shared = {"method": "wrapper", "classifier": "knn", "subsets": 200}
    assert fits_per_fold(study(selection=shared)) == 2 + 10
