"""What a data team, a hospital system or an operator can ask of the gateway."""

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

Document = dict[str, Any]
FilePath = str | PathLike[str]

_RECORDS_IN_A_BATCH, _CELLS_IN_A_BATCH = 1000, 250_000
_RAW_VALUES = ("evidence", "do", "record")


class JobFailed(PrioraError):
    """A job that failed or was cancelled. `job` is its last state."""

    def __init__(self, job: Document) -> None:
        super().__init__(job["error"] or "The job was cancelled.")
        self.job = job


class Client:
    """By default it uses `PRIORA_URL` and `PRIORA_API_KEY`, or else the local `priora up`.

    `ref` is `als`, `als@candidate` or `als@3`. A refusal raises the error of `priora.errors` that
    the service named. A request that cannot get through is retried, and takes effect once. A
    method that starts a job returns it at once: pass that to `wait`.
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
        reply: Document = self.call("POST", *path, json=json)
        return reply

    def _get(self, *path: object) -> Document:
        reply: Document = self.call("GET", *path)
        return reply

    # Diagnosis

    @overload
    def predict(self, ref: str, patients: pd.DataFrame, **options: Any) -> pd.DataFrame: ...
    @overload
    def predict(self, ref: str, patients: Mapping[str, Any], **options: Any) -> Document: ...
    def predict(self, ref: str, patients: Any, **options: Any) -> Any:
        """The reply for one record, or a row of answers for each row of a table, under its index.

        `options` are `include`, `prevalence`, `site`, `classifier` and `subject`, which for a table
        names a column. All of a table is answered by one version.
        """
        if isinstance(patients, Mapping):
            return self._post("models", ref, "predict", record=_carriable(patients), **options)
        from priora.client import frames

        schema, subject = self.schema(ref), options.pop("subject", None)
        fields = frames.match_columns(patients.columns, schema)
        records, subjects = (
            frames.records_of(patients, fields, schema),
            frames.subjects_of(patients, subject),
        )
        results, size = [], min(_RECORDS_IN_A_BATCH, _CELLS_IN_A_BATCH // len(fields))
        for start in range(0, len(records), size):
            part = slice(start, start + size)
            batch = {"records": records[part], "subjects": subjects and subjects[part]}
            results += self._post("models", schema["title"], "predict", **batch, **options)[
                "results"
            ]
        answers = frames.frame_of_results(
            results, schema["x-classes"], options.get("include") or ()
        )
        return answers.assign(model=schema["title"]).set_axis(patients.index)

    def ask(self, ref: str, question: str, **arguments: Any) -> Document:
        """Any question to the network, such as `joint`, `most-probable` or `sensitivity`."""
        given = {k: _carriable(v) for k, v in arguments.items() if v and k in _RAW_VALUES}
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
        return dict(
            self.ask(ref, "query", targets=targets, evidence=evidence, **given)["posteriors"]
        )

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
            with Path(table).open("rb") as file:
                query = {"filename": Path(table).name, **options}
                return dict(self.call("POST", "datasets", query=query, file=file))
        from priora.client import frames

        saved = io.BytesIO(frames.as_parquet(table))
        return dict(self.call("POST", "datasets", query={"filename": "frame.parquet"}, file=saved))

    def train(
        self,
        table: pd.DataFrame | FilePath | None,
        study: Mapping[str, Any],
        promote: bool = False,
    ) -> Document:
        """Uploads a cohort and starts a study. With no table, its experts give the model."""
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
        """The job once it has succeeded. `watch` is shown each state on the way."""
        start = time.monotonic()
        while job["state"] in ("queued", "running"):
            watch(job)
            time.sleep(min(0.05 + (time.monotonic() - start) / 50, 2))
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
        with Path(path).open("rb") as file:
            query = {"filename": Path(path).name, "target": target}
            return dict(self.call("POST", "models", model, "versions", query=query, file=file))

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


def _carriable(values: Mapping[str, Any]) -> Document:
    """NaN and pandas' NA are unknown. Infinity becomes text, or JSON would make it unknown too."""
    replaced = {"<NA>": None, "NaT": None, "inf": "inf", "-inf": "-inf"}
    return {
        name: value if isinstance(value, str) else replaced.get(str(value), value)
        for name, value in values.items()
    }
