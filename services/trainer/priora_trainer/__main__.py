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
from priora.runtime.web import Service
from priora_trainer.worker import tasks
from priora_trainer.worker.heartbeat import DISMISS
from priora_trainer.worker.sweeper import sweep_forever


def main() -> None:
    """Celery's prefork worker, with threads beside it that sweep and that answer probes."""
    # Steps run side by side in processes, and must not depend on how many cores each could use.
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
        probes = make_server(settings.host, settings.port, Service(__name__, check_ready), True)
        threading.Thread(target=probes.serve_forever, daemon=True).start()
        threading.Thread(
            target=sweep_forever, args=(settings, registry, broker), daemon=True
        ).start()
        os.environ[tasks.PARENT] = str(os.getpid())
        broker.celery.conf.imports = [tasks.__name__]
        worker = broker.celery.Worker(
            concurrency=settings.trainer_workers,
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )

        def hand_back_steps(**_: object) -> None:
            for process in worker.pool.info["processes"]:
                with suppress(ProcessLookupError):
                    os.kill(process, DISMISS)

        signals.worker_shutting_down.connect(hand_back_steps)
        worker.start()


if __name__ == "__main__":
    main()
