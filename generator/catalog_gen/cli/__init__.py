"""The command line. A command's module is imported only when that command runs."""

import atexit
import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from catalog_gen import forking
from catalog_gen.cli.options import global_options
from catalog_gen.cli.output import show_error, standard_streams
from catalog_gen.diagnostics import CatalogError, Diagnostic

# Each command is the object `command` of its module in cli/commands/.
_COMMANDS = {
    "generate": "generate",
    "check": "check",
    "check-abi-history": "history",
    "ledger": "ledger",
    "list": "listing",
    "explain": "explain",
    "graph": "graph",
    "resolve": "resolve",
    "scan": "scan",
    "eval": "evaluate",
    "evidence": "evidence",
    "probe": "probe",
    "coverage": "coverage",
    "init": "init",
    "completion": "completion",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"catalog_gen.cli.commands.{_COMMANDS[cmd_name]}")
        command: click.Command = module.command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _reporting_errors():  # --help and --version print from here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _reporting_errors():
            return super().invoke(ctx)


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
        return
    except CatalogError as error:
        failure = error
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"{error.filename or 'input or output failed'}: {error.strerror or error}"
        remedy = "fix that and run the command again"
        failure = CatalogError(Diagnostic("system-error", message, remedy))
    show_error(failure)
    sys.exit(failure.exit_code)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="catalog-gen", prog_name="catalog-gen")
@global_options
def cli() -> None:
    """Generate PTX intrinsic wrappers from TOML shards, with gates that ptxas has proved.

    Exit status: 0 for success, 1 for a finding or refusal, 2 for wrong usage or a missing tool.
    """


def main() -> None:
    # Records live until exit and form few cycles, so frequent collections only rescan them.
    gc.set_threshold(2_000_000, 50, 50)
    atexit.register(gc.freeze)
    forking.is_allowed = True
    if sys.platform != "win32":
        import resource

        # Python 3.11 keeps a .pyc that `ulimit -f` cut short, and then fails on every later run.
        if resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY:
            sys.dont_write_bytecode = True
    with standard_streams():
        cli(prog_name="catalog-gen")
