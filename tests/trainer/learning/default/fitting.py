from priora.study.network import NetworkPlan
from priora_trainer.learning import learn_model


def fit(cohort):
    return learn_model(cohort, NetworkPlan(), 0)
