# Conversion to multiple sclerosis, after Luu et al., Artificial Intelligence in Health 1(4), 2024,
# doi:10.36922/aih.4255, with tuning repeated inside each fold.
#
# The table is by Pineda and Flores Rivera: Mendeley Data, doi:10.17632/8wk5hjx7x2.1. Its row number
# and its two EDSS columns leak the outcome. Screening detects that, and leaves them out.
#
#   priora train ms_conversion.csv --study examples/ms.yaml
model: ms-conversion
description: Conversion from clinically isolated syndrome to clinically definite multiple sclerosis.
target: group
positive: converted
variables:
  group: {states: {1: converted, 2: not converted}}
  Gender: {states: {1: male, 2: female}}
  Age: {unit: a}
  Breastfeeding: {states: {1: yes, 2: no}, missing: [3]}
  Varicella: {states: {1: positive, 2: negative}, missing: [3]}
  Initial_Symptom: {kind: category, ordered: false}
  Mono_or_Polysymptomatic: {states: {1: one symptom, 2: several}, missing: [3]}
  Oligoclonal_Bands: {states: {0: negative, 1: positive}, missing: [2]}
# The paper ran 500 trials. With the `boosters` extra, add catboost, xgboost and lightgbm.
baselines: [logistic_regression, svm_rbf, gradient_boosting]
tuning: {trials: 20, objective: auc_accuracy_f1}
validation: {folds: 5, subgroups: [Gender, Age]}
