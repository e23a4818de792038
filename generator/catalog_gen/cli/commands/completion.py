"""`completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from catalog_gen.cli.options import global_options

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@global_options
def command(shell: str) -> None:
    """Print a script that completes commands, flags, intrinsics and targets.

    In ~/.bashrc, for example: eval "$(catalog-gen completion bash)"
    """
    root = click.get_current_context().find_root().command
    click.echo(_SHELLS[shell](root, {}, "catalog-gen", "_CATALOG_GEN_COMPLETE").source())
