"""The gateway's HTTP API as Python methods. pandas is slow to import, so it loads on demand."""

import io
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from priora.client.transport import Transport
from priora.errors import PrioraError

if TYPE_CHECKING:
    import pandas as pd

type Document = dict[str, Any]
type FilePath = str | PathLike[str]

_BATCH_RECORDS, _BATCH_CELLS = 1000, 250_000  # trade round trips against the size of a request
_RAW_VALUES = ("evidence", "do", "record")


class JobFailed(PrioraError):
    """A job that failed or was cancelled. `job` is its last state."""

    def __init__(self, job: Document) -> None:
        super().__init__(job["error"] or "The job was cancelled.")
        self.job = job


class Client:
    """By default it uses `PRIORA_URL` and `PRIORA_API_KEY`, or else the local `priora up`.

    `ref` is `als`, `als@candidate` or `als@3`. An error reply raises its class in `priora.errors`.
    Retries are idempotent. A method that starts a job returns it at once: pass that to `wait`.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 5,
        timeout: float = 600,
    ) -> None:
        self._transport = Transport(url, key, retries, timeout)
        self.url, self.call = self._transport.url, self._transport.call

    def _post(self, *path: object, **json: Any) -> Document:
        return dict(self.call("POST", *path, json=json))

    def _get(self, *path: object) -> Document:
        return dict(self.call("GET", *path))

    def _post_file(self, source: Path, path: list[str], query: Document) -> Document:
        query = {"filename": source.name} | query
        with source.open("rb") as file:
            return dict(self.call("POST", *path, query=query, file=file))

    # Diagnosis

    @overload
    def predict(self, ref: str, patients: pd.DataFrame, **options: Any) -> pd.DataFrame: ...
    @overload
    def predict(self, ref: str, patients: Mapping[str, Any], **options: Any) -> Document: ...
    def predict(self, ref: str, patients: Any, **options: Any) -> Any:
        """The reply for one record, or for a DataFrame a DataFrame of predictions on its index.

        `options` are `include`, `prevalence`, `site`, `classifier` and `subject`, which for a table
        names a column. All of a table is answered by one version.
        """
        if isinstance(patients, Mapping):
            return self._post("models", ref, "predict", record=_json_safe(patients), **options)
        from priora.client import dataframes

        schema, subject = self.schema(ref), options.pop("subject", None)
        fields = dataframes.match_columns(patients.columns, schema)
        records = dataframes.records_of(patients, fields, schema)
        subjects, version = dataframes.subjects_of(patients, subject), schema["title"]
        results, size = [], min(_BATCH_RECORDS, _BATCH_CELLS // len(fields))
        for start in range(0, len(records), size):
            part = slice(start, start + size)
            batch = {"records": records[part], "subjects": subjects and subjects[part]}
            results += self._post("models", version, "predict", **batch, **options)["results"]
        table = dataframes.frame_of_results(
            results, schema["x-classes"], options.get("include") or ()
        )
        return table.assign(model=version).set_axis(patients.index)

    def ask(self, ref: str, question: str, **arguments: Any) -> Document:
        """Any question to the network, such as `joint`, `most-probable` or `sensitivity`."""
        given = {k: _json_safe(v) for k, v in arguments.items() if v and k in _RAW_VALUES}
        return self._post("models", ref, question, **arguments | given)

    def query(
        self,
        ref: str,
        targets: Sequence[str] | None = None,
        evidence: Mapping[str, Any] | None = None,
        **given: Any,
    ) -> dict[str, dict[str, float]]:
        """Each target's exact posterior.

        `given` may hold `likelihoods` and `do`, and `prevalence` or `site` as in `predict`.
        """
        reply = self.ask(ref, "query", targets=targets, evidence=evidence, **given)
        return dict(reply["posteriors"])

    def risk_curve(self, ref: str, finding: str, **options: Any) -> Document:
        """The diagnosis at each value of one finding.

        `options` are the other findings' `record`, a finding to split it `by`, `steps` between
        knots, and `prevalence` or `site` as in `predict`.
        """
        return self.ask(ref, "risk-curve", finding=finding, **options)

    def schema(self, ref: str) -> Document:
        return self._get("models", ref, "schema")

    def post_outcome(self, prediction: str, outcome: object) -> Document:
        return self._post("predictions", prediction, "outcome", outcome=outcome)

    # Datasets and jobs

    def upload(self, table: pd.DataFrame | FilePath, **options: Any) -> Document:
        """`options` say how to read a file, as a study's `table` section does."""
        if isinstance(table, str | PathLike):
            return self._post_file(Path(table), ["datasets"], options)
        from priora.client import dataframes

        saved = io.BytesIO(dataframes.as_parquet(table))
        return dict(self.call("POST", "datasets", query={"filename": "frame.parquet"}, file=saved))

    def train(
        self, table: pd.DataFrame | FilePath | None, study: Mapping[str, Any], promote: bool = False
    ) -> Document:
        """Uploads a cohort and starts a study. With no table, the study must give the network."""
        options = study["table"] if isinstance(study.get("table"), dict) else {}
        dataset = None if table is None else self.upload(table, **options)["id"]
        return self._post("jobs", dataset=dataset, study=study, promote=promote)

    def retrain(self, ref: str, dataset: str | None = None, promote: bool = False) -> Document:
        return self._post("models", ref, "retrain", dataset=dataset, promote=promote)

    def update(self, ref: str, dataset: str, promote: bool = False) -> Document:
        return self._post("models", ref, "update", dataset=dataset, promote=promote)

    def evaluate(self, ref: str, dataset: str) -> Document:
        return self._post("models", ref, "evaluate", dataset=dataset)

    def promote(self, ref: str, override: str | None = None) -> Document:
        return self._post("models", ref, "promote", override=override)

    def job(self, id: str) -> Document:
        return self._get("jobs", id)

    def cancel(self, id: str) -> Document:
        return self._post("jobs", id, "cancel")

    def wait(
        self, job: Document, watch: Callable[[Document], object] = lambda job: None
    ) -> Document:
        """Polls until the job succeeds, or raises `JobFailed`. `watch` gets each state."""
        start = time.monotonic()
        while job["state"] in ("queued", "running"):
            watch(job)
            time.sleep(min(0.05 + (time.monotonic() - start) / 50, 2))  # adds 2% to the wait
            job = self.job(job["id"])
        if job["state"] != "succeeded":
            raise JobFailed(job)
        return job

    # Models

    def version(self, ref: str) -> Document:
        return self._get("models", ref)

    def report(self, of: str | Document) -> Document:
        """The report of a version, or of a job that evaluated one."""
        return self._get(*_report_path(of))

    def report_page(self, of: str | Document) -> bytes:
        return self._transport.fetch("GET", *_report_path(of), query={"format": "html"})

    def point(self, model: str, alias: str, version: int, reason: str | None = None) -> Document:
        change = {"version": version, "reason": reason}
        return dict(self.call("PUT", "models", model, "aliases", alias, json=change))

    def rollback(self, model: str) -> Document:
        return self._post("models", model, "rollback")

    def import_network(self, model: str, path: FilePath, target: str) -> Document:
        return self._post_file(Path(path), ["models", model, "versions"], {"target": target})

    def export(self, ref: str, format: str = "bif") -> bytes:
        return self._transport.fetch("GET", "models", ref, "export", query={"format": format})

    # Keys

    def create_key(self, name: str, roles: Sequence[str], site: str | None = None) -> Document:
        return self._post("keys", name=name, roles=roles, site=site)

    def revoke_key(self, name: str) -> Document:
        return dict(self.call("DELETE", "keys", name))

    def sign_in_link(self) -> str:
        return f"{self.url}{self._post('me', 'sign-in-link')['path']}"

    # Lists

    def items(self, *path: str, **criteria: Any) -> Iterator[Document]:
        """Every item of a list, fetched a page at a time, as in `items("jobs", state="failed")`."""
        page: Document = {"next": None}
        while True:
            page = self.call("GET", *path, query={**criteria, "after": page["next"], "limit": 500})
            yield from page["items"]
            if page["next"] is None:
                return

    def table(self, *path: str, limit: int | None = None, **criteria: Any) -> pd.DataFrame:
        """The same as a DataFrame, as in `table("predictions", model="als", limit=1000)`."""
        import pandas as pd

        return pd.json_normalize(list(islice(self.items(*path, **criteria), limit)))


def _report_path(of: str | Document) -> tuple[str, ...]:
    return ("models", of, "report") if isinstance(of, str) else ("jobs", of["id"], "report")


def _json_safe(values: Mapping[str, Any]) -> Document:
    """NaN and pandas' NA are unknown. Infinity becomes text, or JSON would make it unknown too."""
    replaced = {"<NA>": None, "NaT": None, "inf": "inf", "-inf": "-inf"}
    return {
        name: value if isinstance(value, str) else replaced.get(str(value), value)
        for name, value in values.items()
    }
