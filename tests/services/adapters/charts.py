"""Small FHIR resources of our own, and a study whose answers can be worked out by hand."""

LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
GLUCOSE, SYSTOLIC, SMOKING, HYPERTENSION = "2339-0", "8480-6", "72166-2", "38341003"
NEVER_SMOKED, SMOKES_DAILY = "266919005", "449868002"


def observed(*codes, **more):
    return {"observation": [f"{LOINC}|{code}" for code in codes], **more}


def _given_diabetes(states, present, absent):
    return [
        {"when": {"diagnosis": diagnosis}, "then": dict(zip(states, row, strict=True))}
        for diagnosis, row in (("diabetes", present), ("healthy", absent))
    ]


TELLING = ("age", "glucose", "systolic", "smoker", "hypertension")
STUDY = {
    "target": "diagnosis",
    "positive": "diabetes",
    "variables": {
        "diagnosis": {"states": ["diabetes", "healthy"]},
        "age": {"cuts": [45, 62], "unit": "a", "fhir": {"patient": "age"}},
        "sex": {"states": ["Female", "Male"], "fhir": {"patient": "gender"}},
        "glucose": {
            "cuts": [100, 126],
            "range": [10, 2000],
            "unit": "mg/dL",
            "fhir": observed(GLUCOSE, max_age_days=365, molar_mass=180.156),
        },
        "systolic": {"cuts": [140], "unit": "mm[Hg]", "fhir": observed(SYSTOLIC)},
        "smoker": {
            "states": ["yes", "no"],
            "fhir": observed(
                SMOKING,
                values={f"{SNOMED}|{NEVER_SMOKED}": "no", f"{SNOMED}|{SMOKES_DAILY}": "yes"},
            ),
        },
        "hypertension": {
            "states": ["yes", "no"],
            "fhir": {"condition": [f"{SNOMED}|{HYPERTENSION}"]},
        },
    },
    "network": {
        "arcs": [["diagnosis", name] for name in TELLING],
        "probabilities": {
            "diagnosis": {"diabetes": 0.1, "healthy": 0.9},
            "age": _given_diabetes(["<45", "45 to <62", ">=62"], [0.2, 0.3, 0.5], [0.5, 0.3, 0.2]),
            "sex": {"Female": 0.5, "Male": 0.5},
            "glucose": _given_diabetes(
                ["<100", "100 to <126", ">=126"], [0.1, 0.3, 0.6], [0.7, 0.25, 0.05]
            ),
            "systolic": _given_diabetes(["<140", ">=140"], [0.6, 0.4], [0.8, 0.2]),
            "smoker": _given_diabetes(["yes", "no"], [0.3, 0.7], [0.2, 0.8]),
            "hypertension": _given_diabetes(["yes", "no"], [0.6, 0.4], [0.3, 0.7]),
        },
    },
    "decision": {"threshold": 0.3},
}


def percent_given(*likelihood_ratios, prior=0.1):
    odds = prior / (1 - prior)
    for ratio in likelihood_ratios:
        odds *= ratio
    return 100 * odds / (1 + odds)


def concept(code, system=LOINC, **more):
    return {"coding": [{"system": system, "code": code, **more}]}


def quantity(value, unit="mg/dL", **more):
    return {"value": value, "system": "http://unitsofmeasure.org", "code": unit, **more}


def _resource(kind, facts):
    return {"resourceType": kind} | {k: v for k, v in facts.items() if v is not None}


def patient(**more):
    return _resource("Patient", {"id": "p1", **more})


def observation(value=None, when="2024-05-01", code=GLUCOSE, unit="mg/dL", **more):
    facts = {
        "id": "o1",
        "status": "final",
        "code": concept(code),
        "subject": {"reference": "Patient/p1"},
        "effectiveDateTime": when,
        "valueQuantity": None if value is None else quantity(value, unit),
    }
    return _resource("Observation", facts | more)


def condition(verification="confirmed", code=HYPERTENSION, **more):
    system = "http://terminology.hl7.org/CodeSystem/condition-ver-status"
    facts = {
        "id": "c1",
        "code": concept(code, SNOMED),
        "subject": {"reference": "Patient/p1"},
        "verificationStatus": verification and concept(verification, system),
    }
    return _resource("Condition", facts | more)


def bundle(*resources, **more):
    """Each is a resource, or a whole entry."""
    entries = [{"resource": one} if "resourceType" in one else one for one in resources]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries, **more}


def hook_call(*resources, patient_id="p1"):
    """A `patient-view` request, with null for each kind of resource that is not given."""
    prefetch = {}
    for kind in ("Patient", "Observation", "Condition"):
        found = [resource for resource in resources if resource["resourceType"] == kind]
        prefetch[kind] = (found[0] if kind == "Patient" else bundle(*found)) if found else None
    return {
        "hook": "patient-view",
        "hookInstance": "5b1f0f3e-6f0a-4d55-9d55-0c6f1b0a7e11",
        "context": {"userId": "Practitioner/d1", "patientId": patient_id},
        "prefetch": prefetch,
    }


def publish(api, model, study=STUDY, promote=True):
    job = api.succeeded(api.post("/v1/jobs", {"study": {"model": model, **study}}))
    if promote:
        api.put(f"/v1/models/{model}/aliases/production", {"version": job["version"]})
    return model


def has_no_empty_part(node):
    """FHIR and CDS Hooks both forbid null, and empty texts, lists and objects."""
    if isinstance(node, dict | list):
        parts = node.values() if isinstance(node, dict) else node
        return bool(node) and all(map(has_no_empty_part, parts))
    return node not in (None, "")
