"""The `tercet` command."""

from typing import Any

import click

from core.errors import BadInput
from jobs.disk import FULL_DISK, is_full_disk
from tercet.audit.commands import audited
from tercet.cli.commands import accounts, add, datasets, import_, new, scores, services, site, train, videos


class Commands(click.Group):
    """Records each command in the audit trail, and turns its errors into one message."""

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


for command in (
    *(services.start, services.serve, services.worker, services.sweep, accounts.invite, accounts.password),
    *(new.new, add.add, import_.import_, datasets.export, datasets.releases, scores.evaluate, scores.stats),
    *(train.train, videos.predict, videos.track, videos.keyframes),
    *(site.status, site.backup, site.restore),
):
    main.add_command(command)
