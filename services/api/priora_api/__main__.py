from priora.codebook import units
from priora.registry import Registry
from priora.registry.migrations import migrate
from priora.runtime.server import Server, running
from priora_api.app import create_app


def main() -> None:
    with running("api", "inference_url", "inference_token") as settings:
        registry = Registry(settings)
        migrate(registry.database)
        for role, secret in (("admin", settings.admin_key), ("monitor", settings.monitor_key)):
            if secret:
                registry.keys.register(secret.get_secret_value(), role)
        registry.database.engine.dispose()  # no connection may cross the fork
        units.warm()  # once for all workers, and not at the cost of the first FHIR request
        Server(create_app, settings).run()


if __name__ == "__main__":
    main()
