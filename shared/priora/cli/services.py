"""Commands that run Priora on this machine."""

import os

import typer

from priora.cli.diagnosis import Extra, show_prediction
from priora.cli.terminal import connect, echo, follow, notify

commands = typer.Typer()


@commands.command()
def up() -> None:
    """Run the three services until Ctrl-C."""
    from priora.runtime.settings import read_settings
    from priora.runtime.supervisor import supervise

    settings = read_settings()
    with supervise(settings) as platform:
        echo(f"Priora is ready at {platform.url}, with its state in {settings.home}.")
        echo("`priora console` prints a link that signs you in. Ctrl-C stops it.")
        platform.stopping.wait()


@commands.command()
def demo() -> None:
    """Run the services with two example models."""
    from priora import demo as examples
    from priora.client import Client
    from priora.runtime.settings import read_settings
    from priora.runtime.supervisor import supervise

    os.environ.setdefault("PRIORA_LOG_LEVEL", "warning")
    notify("Starting Priora. The first start compiles the engine, which takes a while.")
    with supervise(read_settings()) as platform:
        client = Client(platform.url, platform.admin_key)
        for job in examples.start_training(client):
            follow(client, job)
            echo(f"Trained {job['model']}: {job['request']['study']['description']}")
        findings = ", ".join(f"{name}={value}" for name, value in examples.PATIENT.items())
        echo(f"\nA patient with {findings}:\n")
        show_prediction(client.predict("als", examples.PATIENT, include=list(Extra)))
        echo("\nThis is decision support, not a certified medical device.")
        echo(f"The console is at {platform.url}. This link signs you in, once:")
        echo(f"\n    {client.sign_in_link()}\n\nCtrl-C stops Priora.")
        platform.stopping.wait()


@commands.command("console")
def sign_in() -> None:
    """Print a link that signs you in to the console, once."""
    echo(connect().sign_in_link())
