"""Installs and starts each peer, with its access log, metrics and usage reports off."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tests.services.api import Api
from tests.services.processes import Process, free_port

HERE = Path(__file__).parent
Records = list[dict[str, str]]


@dataclass(frozen=True)
class Peer:
    name: str
    release: str
    command: Callable[[Path, Path, int, dict[str, str]], list[object]]
    path: str
    body: Callable[[Records], object]
    python: str = sys.executable

    def start(self, folder: Path, model: dict[str, str]) -> tuple[Process, str]:
        """The running server, and the address to which to post."""
        port, programs = free_port(), self._install()
        quiet = {"BENTOML_DO_NOT_TRACK": "True", "MLFLOW_DISABLE_TELEMETRY": "true"}
        paths = {"PYTHONPATH": str(HERE), "PATH": f"{programs}:{os.environ['PATH']}"}
        environment = os.environ | model | quiet | paths | {"BENTOML_HOME": str(folder)}
        command = self.command(programs, folder, port, environment)
        server = Process(command, folder / f"{self.name}.log", environment, cwd=folder).start()
        api = Api(f"http://127.0.0.1:{port}")

        def answers() -> bool:
            with suppress(Exception):
                return api.send("POST", self.path, self.body([{}])).status == 200
            return False

        return server.wait_until(answers), api.url + self.path

    def _install(self) -> Path:
        """The peers' pins clash with each other's and with Priora's."""
        home = Path(os.environ.get("PRIORA_PEERS", Path(sys.prefix, "peers")), self.name.lower())
        if not (home / "bin" / self.name.lower()).exists():
            uv = [sys.executable, "-m", "uv", "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "--python", self.python, home], check=True)
            wanted = [f"{self.name}=={self.release}", "pyagrum", "httptools", "uvloop"]
            subprocess.run([*uv, "pip", "install", "--python", home, *wanted], check=True)
        return home / "bin"


def _mlserver(programs: Path, folder: Path, port: int, _: dict[str, str]) -> list[object]:
    settings = {
        "host": "127.0.0.1",
        "http_port": port,
        "grpc_port": free_port(),
        "parallel_workers": 0,
        "debug": False,
        "metrics_endpoint": None,
        "gzip_enabled": False,
    }
    model = {"name": "model", "implementation": "on_mlserver.Runtime"}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    return [programs / "mlserver", "start", folder]


def _bentoml(programs: Path, folder: Path, port: int, _: dict[str, str]) -> list[object]:
    where = ["--host", "127.0.0.1", "--port", port, "--working-dir", HERE]
    return [programs / "bentoml", "serve", "on_bentoml:Service", *where]


def _mlflow(programs: Path, folder: Path, port: int, environment: dict[str, str]) -> list[object]:
    save = [programs / "python", HERE / "on_mlflow.py", folder / "model"]
    subprocess.run(save, env=environment, cwd=folder, check=True, capture_output=True)
    where = ["--host", "127.0.0.1", "--port", port, "--env-manager", "local"]
    return [programs / "mlflow", "models", "serve", "--model-uri", folder / "model", *where]


def _as_tensor(records: Records) -> object:
    text = {"name": "records", "shape": [1], "datatype": "BYTES", "data": [json.dumps(records)]}
    return {"inputs": [text]}


# MLServer runs on no later Python.
MLSERVER = Peer("MLServer", "1.7.1", _mlserver, "/v2/models/model/infer", _as_tensor, "3.12")
OTHERS = (
    Peer("BentoML", "1.4.40", _bentoml, "/predict", lambda records: {"records": records}),
    Peer("MLflow", "3.19.0", _mlflow, "/invocations", lambda r: {"inputs": [json.dumps(r)]}),
)
