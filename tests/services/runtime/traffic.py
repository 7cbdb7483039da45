"""Callers who keep asking while something breaks, and remember what they were told."""

import threading
import time
from contextlib import contextmanager

import pytest
import urllib3

from tests.services.api import eventually


class Traffic:
    def __init__(self, api, model):
        self._api, self._model = api, model
        self.answers, self.refusals, self.broken_connections = [], [], 0
        self.stop = threading.Event()

    def run(self):
        while not self.stop.wait(0.02):
            try:
                path, asked = f"/v1/models/{self._model}/predict", {"record": {"first": "positive"}}
                reply = self._api.send("POST", path, asked)
            except urllib3.exceptions.HTTPError:
                self.broken_connections += 1
                time.sleep(0.1)
            else:
                if reply.status == 200:
                    self.answers.append(reply.json())
                else:
                    self.refusals.append((reply.status, "Retry-After" in reply.headers))

    def flowing(self):
        """Waits for fresh answers."""
        before = len(self.answers)
        eventually(lambda: len(self.answers) >= before + 10)

    @property
    def errors(self):
        return len(self.refusals) + self.broken_connections


@contextmanager
def traffic(api, model):
    """Afterwards answers must flow again, and every one that was given must be right and stored.

    `model` is the screening network. A refusal may only be a 503 that says when to come back.
    """
    calls = Traffic(api, model)
    callers = [threading.Thread(target=calls.run) for _ in range(2)]
    for caller in callers:
        caller.start()
    try:
        calls.flowing()
        yield calls
        calls.flowing()
    finally:
        calls.stop.set()
        for caller in callers:
            caller.join()
    assert set(calls.refusals) <= {(503, True)}
    assert all(answer["probabilities"]["yes"] == pytest.approx(1 / 3) for answer in calls.answers)
    stored, after = set(), ""
    while after is not None:
        page = api.get(f"/v1/predictions?model={model}&limit=1000{after and f'&after={after}'}")
        stored |= {prediction["id"] for prediction in page["items"]}
        after = page["next"]
    assert {answer["id"] for answer in calls.answers} <= stored
