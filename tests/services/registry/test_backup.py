import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

from priora.errors import Conflict, Damaged
from priora.registry import Registry
from priora.registry.backup import back_up, restore
from priora.registry.database import Base
from priora.registry.migrations import migrate
from priora.runtime.settings import Settings
from tests.services.processes import Embedded
from tests.services.samples import QUICK, flu_cohort


def contents(registry):
    with registry.database.read() as session:
        return {
            table.name: session.execute(select(table).order_by(*table.primary_key)).all()
            for table in Base.metadata.sorted_tables
        }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A home with something in every table that outlasts a job, and an answer that it gave."""
    platform = Embedded(tmp_path_factory.mktemp("source"), trainer_workers=1).start()
    try:
        api = platform.api
        job = api.train(flu_cohort(), model="flu", **QUICK)
        api.succeeded(api.post("/v1/models/flu/evaluate", {"dataset": job["request"]["dataset"]}))
        api.put("/v1/models/flu/sites/north", {"prevalence": 0.05})
        api.put("/v1/models/flu/schedule", {"every_hours": 24})
        api.post("/v1/me/sign-in-link")
        asked = {"record": {"temperature": 38.4}, "subject": "Zoë"}
        answer = api.post("/v1/models/flu/predict", asked, headers={"Idempotency-Key": "1"})
        api.post(f"/v1/predictions/{answer['id']}/outcome", {"outcome": "flu"})
    finally:
        platform.stop()
    return Registry(Settings(home=platform.home)), platform, answer


def test_a_move_to_postgresql_and_s3_and_back_restores_everything(
    source, cluster, priora, tmp_path
):
    registry, platform, answer = source
    stores = {"database_url": cluster.postgres.new_database(), "blob_url": cluster.s3.new_bucket()}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in cluster.s3.credentials.items():
            patch.setenv(name, value)
        priora("backup", "embedded.tar", home=platform.home)
        assert "1 versions" in priora("restore", "embedded.tar", **stores).stdout
        priora("backup", "moved.tar", **stores)
        moved = Registry(Settings(**stores))
    back = Embedded(tmp_path, trainer_workers=1)
    priora("restore", "moved.tar", home=back.home)

    before = contents(registry)
    assert [name for name, rows in before.items() if not rows] == ["steps"]
    assert contents(moved) == contents(Registry(Settings(home=back.home))) == before
    try:
        api = back.start().api
        api.key = platform.api.key
        assert api.predict("flu", {"temperature": 38.4})["probabilities"] == answer["probabilities"]
        assert api.succeeded(api.post("/v1/models/flu/retrain"))["version"] == 2
    finally:
        back.stop()


@pytest.mark.parametrize("harm", ["cut short", "altered"])
def test_a_damaged_backup_restores_nothing(source, tmp_path, harm):
    archive, target = tmp_path / "backup.tar", Registry(Settings(home=tmp_path / "home"))
    back_up(source[0], archive)
    whole = archive.read_bytes()
    altered = whole.replace(b"temperature,cough", b"temperature;cough")
    archive.write_bytes(whole[: len(whole) // 2] if harm == "cut short" else altered)

    with pytest.raises(Damaged):
        restore(target, archive)

    migrate(target.database)
    assert not any(contents(target).values())


def test_nothing_is_overwritten(source, tmp_path):
    back_up(source[0], tmp_path / "backup.tar")

    with pytest.raises(Conflict, match="exists"):
        back_up(source[0], tmp_path / "backup.tar")
    with pytest.raises(Conflict, match="empty"):
        restore(source[0], tmp_path / "backup.tar")


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_migrations_make_the_tables_that_the_code_describes(request, tmp_path, kind):
    url = request.getfixturevalue("cluster").postgres.new_database() if kind == "postgresql" else ""
    database = Registry(Settings(home=tmp_path, database_url=url)).database

    migrate(database)

    with database.write() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []
        )
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Damaged, match="later release"):
        migrate(database)
