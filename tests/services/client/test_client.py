import http.server
import threading

import numpy as np
import pandas as pd
import pytest

from priora import Client, ImpossibleEvidence, InvalidInput
from priora.client import JobFailed
from priora.errors import NotFound, Unauthenticated, Unavailable
from tests.services.api import Api
from tests.services.processes import free_port
from tests.services.samples import flu_cohort, screening_bif


def test_a_frame_gets_a_row_of_answers_under_each_label_of_its_index(client, flu):
    patients = pd.DataFrame(
        {
            "bed": ["A1", "A2", "A3", "A4"],
            "Temperature": [39.5, np.nan, np.inf, 36.5],
            "cough": pd.Categorical(["yes", None, "no", "no"]),
            "ward": pd.array([1, None, 2, 3], dtype="Int64"),
        },
        index=[40, 10, 30, 10],
    )

    answers = client.predict(flu, patients, subject="bed", include=["interval"])

    assert list(answers.index) == [40, 10, 30, 10]
    alone = client.predict(flu, {"temperature": 39.5, "cough": "yes", "ward": np.int64(1)})
    assert answers.p_flu.iloc[0] == alone["probabilities"]["flu"] < answers.p_flu_high.iloc[0]
    assert answers.p_flu.iloc[1] == pytest.approx(alone["base_rate"]["flu"])
    assert list(answers.error.notna()) == [False, False, True, False]
    stored = client.call("GET", "predictions", answers.prediction_id.iloc[3])
    assert (stored["subject"], stored["record"]["temperature"]) == ("A4", 36.5)


def test_a_long_frame_goes_in_batches(client, flu):
    patients = flu_cohort(2500, seed=5)

    answers = client.predict(flu, patients)

    assert answers.prediction_id.nunique() == 2500
    assert (answers.prediction == patients.diagnosis).mean() > 0.85


def test_a_number_means_the_same_as_text(client, flu):
    spellings = [38.5, "38.5", " 38.50", "3.85e1", "３８.５"]  # noqa: RUF001
    answers = client.predict(flu, pd.DataFrame({"temperature": [*spellings, "3_8.5", "99"]}))

    assert answers.p_flu[:5].nunique(dropna=False) == 1
    assert list(answers.error.notna()) == [False] * 5 + [True, False]
    assert ["outside the range" in said for said in answers.warnings] == [False] * 6 + [True]


def test_a_typo_or_an_infinity_never_passes_for_an_unknown(client, flu):
    with pytest.raises(InvalidInput, match="Did you mean 'temperature'"):
        client.predict(flu, pd.DataFrame({"temprature": [39], "cough": ["yes"]}))
    with pytest.raises(InvalidInput, match="finite"):
        client.predict(flu, {"temperature": float("inf")})


def test_a_large_table_is_profiled_from_a_sample_that_still_shows_its_leak(client, tmp_path):
    findings = ",".join("01" * 50)
    rows = [f"{findings},flu,2\n" * 25_000, f"{findings},cold,\n" * 25_000]
    header = "".join(f"f{n}," for n in range(100)) + "diagnosis,stage\n"
    (tmp_path / "large.csv").write_text(header + "".join(rows))
    dataset = client.upload(tmp_path / "large.csv")["id"]

    study = {"model": "large", "target": "diagnosis", "keep": ["f0"]}
    found = client.call("POST", "datasets", dataset, "profile", json={"study": study})

    assert (found["rows"], [each["kind"] for each in found["cautions"]]) == (50_000, ["sampled"])
    assert 0 < sum(found["columns"][0]["counts"]) < 40_000
    assert "presence" in found["columns"][-1]["reason"]


def test_refusals_come_back_as_the_librarys_errors(client, name, tmp_path):
    (tmp_path / "n.bif").write_text(screening_bif())
    client.import_network(name, tmp_path / "n.bif", "disease")

    with pytest.raises(ImpossibleEvidence) as refusal:
        client.query(f"{name}@1", ["disease"], {"rash": "none", "itch": "yes"})
    assert sorted(refusal.value.fields) == ["itch", "rash"]
    with pytest.raises(NotFound):
        client.report("nothing")
    with pytest.raises(JobFailed, match="diagnosis"):
        client.wait(client.train(flu_cohort(), {"model": name, "target": "diagnosys"}))
    assert list(client.table("jobs", model=name).state) == ["failed"]


def test_a_reply_lost_on_the_way_back_is_asked_for_again_and_stored_once(api, flu, name):
    class Forgetful(http.server.BaseHTTPRequestHandler):
        """A proxy that passes each request on, and loses the first two replies."""

        lost = 0

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = Api(api.url).send("POST", self.path, body=body, headers=self.headers.items())
            Forgetful.lost += 1
            if Forgetful.lost == 2:
                self.send_error(502)
            elif Forgetful.lost > 2:
                self.send_response(reply.status)
                self.end_headers()
                self.wfile.write(reply.data)

    with http.server.HTTPServer(("127.0.0.1", 0), Forgetful) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        client = Client(f"http://127.0.0.1:{proxy.server_port}", api.key)
        answer = client.predict(flu, {"cough": "yes"}, subject=name)
        proxy.shutdown()

    stored = api.post("/v1/predictions/search", {"subject": name})["items"]
    assert (Forgetful.lost, [each["id"] for each in stored]) == (3, [answer["id"]])


def test_the_homes_key_is_never_sent_to_another_address(platform, monkeypatch):
    monkeypatch.setenv("PRIORA_HOME", str(platform.home))
    monkeypatch.delenv("PRIORA_API_KEY", raising=False)
    nowhere = f"http://127.0.0.1:{free_port()}"

    with pytest.raises(Unauthenticated, match="PRIORA_API_KEY"):
        Client(nowhere)
    with pytest.raises(Unavailable, match="cannot be reached"):
        Client(nowhere, "a key", retries=1).version("als")
