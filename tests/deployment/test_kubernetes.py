import subprocess

import pytest

from priora.runtime.settings import Settings
from tests.deployment import apiserver
from tests.deployment.files import SERVICES, container_of, copy_to, find, pod_of
from tests.deployment.references import Manifests
from tests.services.backends import program

POD = "spec/template/spec"
CONTAINER = f"{POD}/containers/0"
NAME = "app.kubernetes.io/name"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with apiserver.running(tmp_path_factory.mktemp("apiserver")) as running:
        yield running


def plant(objects, where, value):
    """Sets a value at `Kind/name/path/within`."""
    kind, name, *path = where.split("/")
    *steps, last = [int(step) if step.isdigit() else step for step in path]
    part = changed = find(objects, kind, name)
    for step in steps:
        part = part[step]
    part[last] = value
    return changed


def test_the_api_server_accepts_every_object_without_a_warning(server, overlay):
    labels = find(overlay, "Namespace", "priora(-trial)?")["metadata"]["labels"]
    assert labels["pod-security.kubernetes.io/warn"] == "restricted"

    assert server.complaints(overlay) == []


@pytest.mark.parametrize(
    ("where", "value", "complaint"),
    [
        (f"Deployment/api/{CONTAINER}/readynessProbe", {}, "unknown field"),
        (f"Deployment/api/{CONTAINER}/securityContext/runAsNonRoot", False, "PodSecurity"),
        (f"Job/migrate/{POD}/volumes/0", {"name": "tmp", "hostPath": {"path": "/"}}, "PodSecurity"),
        (f"Deployment/api/{CONTAINER}/resources/limits/memory", "1Mi", "memory limit"),
        ("Deployment/api/spec/selector/matchLabels", {NAME: "other"}, "does not match"),
        ("HorizontalPodAutoscaler/api/spec/minReplicas", 9, "minReplicas"),
        ("PodDisruptionBudget/api/spec/minAvailable", 1, "cannot be both set"),
    ],
)
def test_the_api_server_catches_a_planted_fault(server, trial, where, value, complaint):
    faulty = plant(trial, where, value)

    [said] = server.complaints([find(trial, "Namespace", "priora-trial"), faulty])

    assert complaint in said


def test_every_reference_leads_somewhere(overlay):
    assert Manifests(overlay).broken() == []


@pytest.mark.parametrize(
    ("where", "value"),
    [
        ("Service/api/spec/selector", {NAME: "gateway"}),
        ("Service/inference/spec/ports/0/targetPort", "web"),
        (f"Job/migrate/{CONTAINER}/env/0/valueFrom/secretKeyRef/key", "DATABASE"),
        (f"Job/migrate/{CONTAINER}/env/0/valueFrom/secretKeyRef/name", "priora"),
        (f"Deployment/api/{CONTAINER}/envFrom/0/configMapRef/name", "settings"),
        (f"Deployment/api/{CONTAINER}/livenessProbe/httpGet/port", 8080),
        (f"Deployment/api/{POD}/volumes/0/persistentVolumeClaim/claimName", "files"),
        ("Ingress/api/spec/rules/0/http/paths/0/backend/service/name", "gateway"),
        ("Ingress/api/spec/rules/0/host", "other.example.org"),
        ("HorizontalPodAutoscaler/trainer/spec/scaleTargetRef/name", "worker"),
        ("PodDisruptionBudget/api/spec/selector/matchLabels", {NAME: "gateway"}),
        ("NetworkPolicy/api-to-inference/spec/egress/0/ports/0/port", 80),
        ("NetworkPolicy/services-to-redis/spec/podSelector/matchExpressions/0/values/1", "worker"),
    ],
)
def test_a_planted_reference_to_nothing_is_found(trial, where, value):
    plant(trial, where, value)

    [blamed] = {broken.partition(":")[0] for broken in Manifests(trial).broken()}

    assert where.startswith(blamed)


def test_the_policies_allow_the_connections_that_are_needed_and_no_others(overlays):
    everywhere = {("api", "inference", 8000), ("grafana", "prometheus", 9090)}
    everywhere |= {("prometheus", service, 8000) for service in SERVICES}
    to_stores = {(client, "postgres", 5432) for client in (*SERVICES, "migrate")}
    to_stores |= {("api", "redis", 6379), ("trainer", "redis", 6379)}

    assert Manifests(overlays["production"]).connections() == everywhere
    assert Manifests(overlays["trial"]).connections() == everywhere | to_stores


def test_each_container_has_only_the_secrets_that_it_needs(overlays):
    def keys(workload):
        sources = [
            v["valueFrom"] for v in container_of(workload).get("env", []) if "valueFrom" in v
        ]
        return {source["secretKeyRef"]["key"] for source in sources}

    held = {w["metadata"]["name"]: keys(w) for w in Manifests(overlays["production"]).workloads}

    stores = {"DATABASE_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
    assert held == {
        "api": {*stores, "BROKER_URL", "INFERENCE_TOKEN", "ADMIN_KEY", "MONITOR_KEY"},
        "inference": {*stores, "INFERENCE_TOKEN"},
        "trainer": {*stores, "BROKER_URL"},
        "migrate": {"DATABASE_URL"},
        "grafana": {"GRAFANA_PASSWORD"},
        "prometheus": set(),
    }


def test_every_pod_has_a_read_only_root_a_memory_limit_and_no_api_token(overlay):
    for workload in Manifests(overlay).workloads:
        assert container_of(workload)["securityContext"]["readOnlyRootFilesystem"]
        assert "memory" in container_of(workload)["resources"]["limits"]
        assert pod_of(workload)["automountServiceAccountToken"] is False


def test_the_ingress_passes_the_largest_upload(overlay):
    annotations = find(overlay, "Ingress", "api")["metadata"]["annotations"]
    megabytes = annotations["nginx.ingress.kubernetes.io/proxy-body-size"].removesuffix("m")

    assert int(megabytes) * 2**20 > Settings.model_fields["max_upload_bytes"].default


@pytest.mark.parametrize("name", ["production", "trial"])
def test_an_overlay_has_no_default_secrets(tmp_path, name):
    build = [program("kustomize"), "build", copy_to(tmp_path) / "deploy/k8s/overlays" / name]

    refusal = subprocess.run(build, capture_output=True, text=True)

    assert refusal.returncode != 0
    assert "secrets.env" in refusal.stderr
