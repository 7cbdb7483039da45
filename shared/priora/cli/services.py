"""Commands that run Priora on this machine."""

import os

import typer

from priora.cli.terminal import connect, remark, say

commands = typer.Typer()

_STARTING = "Starting Priora. The first start compiles the engine, which takes a while."


@commands.command()
def up() -> None:
    """Run the three services until Ctrl-C."""
    from priora.runtime.settings import read_settings
    from priora.runtime.supervisor import supervise

    settings = read_settings()
    with supervise(settings) as platform:
        say(f"Priora is ready at {platform.url}, with its state in {settings.home}.")
        say("`priora console` prints a link that signs you in. Ctrl-C stops it.")
        platform.stopping.wait()


@commands.command()
def demo() -> None:
    """Run the services with two example models."""
    from priora import demo as examples
    from priora.cli.diagnosis import show_answer
    from priora.cli.jobs import follow
    from priora.client import Client
    from priora.runtime.settings import read_settings
    from priora.runtime.supervisor import supervise

    os.environ.setdefault("PRIORA_LOG_LEVEL", "warning")
    remark(_STARTING)
    with supervise(read_settings()) as platform:
        client = Client(platform.url, platform.admin_key)
        for job in examples.start_training(client):
            follow(client, job)
            say(f"Trained {job['model']}: {job['request']['study']['description']}")
        findings = ", ".join(f"{name}={value}" for name, value in examples.PATIENT.items())
        say(f"\nA patient with {findings}:\n")
        extras = ["interval", "explanation", "next_test"]
        show_answer(client.predict("als", examples.PATIENT, include=extras))
        say("\nThis is decision support, not a certified medical device.")
        say(f"The console is at {platform.url}. This link signs you in, once:")
        say(f"\n    {client.sign_in_link()}\n\nCtrl-C stops Priora.")
        platform.stopping.wait()


@commands.command("console")
def sign_in() -> None:
    """Print a link that signs you in to the console, once."""
    say(connect().sign_in_link())
