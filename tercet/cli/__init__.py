"""The `tercet` command. Each module in `tercet.cli.commands` is one subcommand."""

import importlib
import pkgutil
from typing import Any

import click

from core.errors import BadInput
from jobs.disk import FULL_DISK, is_full_disk
from tercet.audit.commands import audited
from tercet.cli import commands


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                command: click.Command = importlib.import_module(f"{commands.__name__}.{module.name}").command
                return command
        return None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["words"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with audited(ctx.meta["words"], ctx.meta):
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of our output goes away
        except Exception as error:
            if is_full_disk(error):
                raise click.ClickException(FULL_DISK) from error
            if isinstance(error, BadInput | OSError):
                raise click.ClickException(str(error)) from error
            raise


@click.group(cls=Commands)
@click.version_option(package_name="tercet")
def main() -> None:
    """Build action datasets the AVA way."""
