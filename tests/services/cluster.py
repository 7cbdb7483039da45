"""The services as production runs them: two of each, on PostgreSQL, Redis and S3."""

import itertools
import sys
import time
from contextlib import contextmanager

from priora.runtime.home import new_secret
from tests.services.api import Api
from tests.services.backends import S3, Postgres, Redis
from tests.services.processes import Process, clean_environment, free_port


class Replica(Process):
    def __init__(self, package, folder, environment):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        environment = environment | {"PRIORA_PORT": str(self.port)}
        log = folder / f"{package}-{self.port}.log"
        super().__init__([sys.executable, "-m", package], log, environment)

    def ready(self):
        return self.wait_until(Api(self.url).is_ready)


class Balanced(Api):
    """Takes the gateways in turn, as a load balancer does."""

    def __init__(self, urls, key):
        super().__init__(urls[0], key)
        self._gateways, self._turns = [Api(url, key) for url in urls], itertools.count()

    def send(self, *arguments, **options):
        gateways = self._gateways
        return gateways[next(self._turns) % len(gateways)].send(*arguments, **options)

    @contextmanager
    def draining(self, url):
        """Sends a gateway no new requests, and lets those on their way arrive."""
        every = self._gateways
        self._gateways = [gateway for gateway in every if gateway.url != url]
        time.sleep(0.5)
        try:
            yield
        finally:
            self._gateways = every


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.redis, self.s3, self.postgres = Redis(folder), S3(folder), Postgres(folder)
        self.gateways, self.inference, self.trainers = [], [], []

    def start(self):
        for backend in (self.postgres, self.redis, self.s3):
            backend.start()
        key, self.blob_url = new_secret(), self.s3.new_bucket()
        self.environment = self.s3.credentials | clean_environment(
            home=self.folder / "unused",
            database_url=self.postgres.new_database(),
            broker_url=self.redis.new_database(),
            blob_url=self.blob_url,
            inference_token=new_secret(),
            admin_key=key,
            trainer_workers=1,
            lease_seconds=4,
        )
        for _ in range(2):
            inference = Replica("priora_inference", self.folder, self.environment)
            behind = self.environment | {"PRIORA_INFERENCE_URL": inference.url}
            self.inference.append(inference)
            self.gateways.append(Replica("priora_api", self.folder, behind))
            self.trainers.append(Replica("priora_trainer", self.folder, self.environment))
        for replica in self.replicas:  # all at once, on a database with no tables
            replica.start()
        for replica in self.replicas:
            replica.ready()
        self.api = Balanced([gateway.url for gateway in self.gateways], key)
        return self

    @property
    def replicas(self):
        return [*self.inference, *self.gateways, *self.trainers]

    def logs(self):
        return "".join(replica.log.read_text() for replica in self.replicas)

    def stop(self):
        for process in (*self.replicas, self.redis, self.s3):
            if hasattr(process, "popen"):
                process.kill()
        self.postgres.remove()
