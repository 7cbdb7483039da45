"""Feedback, outcomes and erasure that arrive together, on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from sqlalchemy import text

from priora.registry.database import Database, Paging, new_id
from priora.registry.migrations import migrate
from priora.registry.predictions import NewPrediction, PredictionFilter, Predictions
from tests.services.api import eventually
from tests.services.backends import Postgres

ADA = PredictionFilter(subject="Ada")


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    server = Postgres(tmp_path_factory.mktemp("postgres")).start()
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    if request.param == "sqlite":
        database = Database(f"sqlite:///{tmp_path}/priora.db")
    else:
        database = Database(request.getfixturevalue("postgres").new_database())
    migrate(database)
    yield database
    database.engine.dispose()


def store(database, count):
    """Ada's ids, in order. They are stored the other way round, so a plain scan meets them so."""
    ids = sorted(new_id() for _ in range(count))
    rows = [NewPrediction(id, 0, "m", 1, "c", "c", "r", "Ada", {}, {}) for id in reversed(ids)]
    Predictions(database).add(rows)
    return ids


def test_no_reaction_is_lost_among_many_that_arrive_together(database):
    predictions, ids = Predictions(database), store(database, 2)

    def react(number):
        cards = ids if number % 2 else ids[::-1]
        predictions.add_reactions(ADA, {id: [{"number": number}] for id in cards})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(react, range(40)))

    kept = [each.feedback["reactions"] for each in predictions.page(ADA, Paging()).items]
    assert [sorted(told["number"] for told in each) for each in kept] == [list(range(40))] * 2


def waiting(database):
    with database.read() as session:
        return session.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))


@pytest.mark.parametrize("database", ["postgres"], indirect=True)  # SQLite has one lock for all
@pytest.mark.parametrize("kind", ["feedback", "outcome", "erasure", "shadow"])
def test_writers_lock_rows_in_one_order_and_so_never_deadlock(database, kind):
    predictions, ids = Predictions(database), store(database, 2)
    write = {
        "feedback": partial(predictions.add_reactions, ADA, {id: [{}] for id in ids[::-1]}),
        "outcome": partial(predictions.label, PredictionFilter(owner="c"), "flu", "c"),
        "erasure": partial(predictions.erase, PredictionFilter(owner="c"), "c"),
        "shadow": partial(predictions.set_shadows, {id: {} for id in ids[::-1]}),
    }[kind]
    lock = text("SELECT id FROM predictions WHERE id = :id FOR UPDATE NOWAIT")

    with ThreadPoolExecutor(1) as pool, database.write() as other:
        other.execute(lock, {"id": ids[0]})
        written = pool.submit(write)
        eventually(lambda: waiting(database))
        other.execute(lock, {"id": ids[1]})

    written.result()


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_an_erasure_goes_on_when_another_has_taken_its_first_rows(database):
    predictions, ids = Predictions(database), store(database, 4001)

    with ThreadPoolExecutor(1) as pool, database.write() as retention:
        retention.execute(text("DELETE FROM predictions WHERE id <> :id"), {"id": ids[2000]})
        erased = pool.submit(predictions.erase, ADA, "c")
        eventually(lambda: waiting(database))

    assert (erased.result(), predictions.count(ADA)) == (1, 0)
