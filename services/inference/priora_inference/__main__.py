from priora.runtime.server import Server, running
from priora_inference.app import create_app


def main() -> None:
    with running("inference", "inference_token") as settings:
        Server(create_app, settings).run()


if __name__ == "__main__":
    main()
