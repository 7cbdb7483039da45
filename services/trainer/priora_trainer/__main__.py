import logging
import os
import threading
from contextlib import suppress

from celery import signals
from werkzeug.serving import make_server

from priora.errors import Unavailable
from priora.registry import Registry
from priora.registry.migrations import migrate
from priora.runtime.broker import Broker
from priora.runtime.server import running
from priora.runtime.web import ServiceApp
from priora_trainer.worker import tasks
from priora_trainer.worker.heartbeat import STOP_SIGNAL
from priora_trainer.worker.sweeper import sweep_forever


def main() -> None:
    """Runs Celery's prefork worker, with a thread each for the sweeper and health probes."""
    # Steps run in parallel processes, and their results must not depend on the number of cores.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    with running("trainer") as settings:
        registry, broker, consuming = Registry(settings), Broker(settings), threading.Event()
        migrate(registry.database)
        signals.worker_ready.connect(lambda **_: consuming.set(), weak=False)

        def check_ready() -> None:
            registry.check()
            broker.check()
            if not consuming.is_set():
                raise Unavailable("The workers are starting.")

        logging.getLogger("werkzeug").disabled = True
        probes = make_server(settings.host, settings.port, ServiceApp(__name__, check_ready), True)
        threading.Thread(target=probes.serve_forever, daemon=True).start()
        threading.Thread(
            target=sweep_forever, args=(settings, registry, broker), daemon=True
        ).start()
        broker.celery.conf.update(imports=[tasks.__name__], trainer_pid=os.getpid())
        worker = broker.celery.Worker(
            concurrency=settings.trainer_workers,
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )

        def stop_steps(**_: object) -> None:
            for process in worker.pool.info["processes"]:
                with suppress(ProcessLookupError):
                    os.kill(process, STOP_SIGNAL)

        signals.worker_shutting_down.connect(stop_steps)
        worker.start()


if __name__ == "__main__":
    main()
