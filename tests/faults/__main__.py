"""Kills each part of a team's deployment while simulated annotators work, and checks that nothing is lost."""

import json
import os
import re
import secrets
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tests.faults.composed import Deployment, deployment
from tests.faults.disk import own_disk
from tests.support.services import Missing

if TYPE_CHECKING:
    from tests.faults.lab import Lab

QUICKLY_KILLED = ("cut_movie", "run_import")
ACCOUNTS = ("answers", "edits")
EXPECTED = re.compile(r"No space left on device|redis\.exceptions\.")


@click.command()
@click.option(
    "--seed", default=0, show_default=True, help="Decides the answers, and where each job is cut off."
)
@click.option("--quick", is_flag=True, help="One worker, no models, fewer kills, and no waiting for leases.")
@click.option(
    "--also",
    metavar="KIND",
    multiple=True,
    help="With --quick, another kind of job. Name those it builds on too.",
)
@click.option("--json", "as_json", is_flag=True)
def main(seed: int, quick: bool, also: tuple[str, ...], as_json: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers and the mount still go
    variables = {"POSTGRES_PASSWORD": secrets.token_hex(), "TERCET_PROPOSER": "detr"}
    variables |= {"WORKERS": "1", "WEB_PROCESSES": "1"} if quick else {"WORKERS": "2"}
    with tempfile.TemporaryDirectory(prefix="tercet-") as scratch:
        folder = Path(scratch)
        try:
            with own_disk(folder / "data" / "media"), deployment(folder, variables) as site:
                report = run(site, folder, seed, quick, also)
        except Missing as reason:
            raise click.ClickException(f"{reason}.") from None
        except Exception:
            for log in sorted(folder.glob("*/log")):
                click.echo(f"--- {log.parent.name}\n{log.read_text()[-3000:]}", err=True)
            raise
    click.echo(json.dumps(report, indent=1) if as_json else as_text(report))
    sys.exit(not report["passed"])


def run(site: Deployment, folder: Path, seed: int, quick: bool, also: tuple[str, ...]) -> dict[str, Any]:
    site.up()
    environment = site.environment("web")
    os.environ.clear()
    os.environ.update(environment)

    from tercet.processes.startup import start_django

    start_django()
    from tests.faults import trap
    from tests.faults.lab import Lab

    trap.install()
    lab = Lab(site, folder, seed, quick)
    faults = []
    for name, blow in plan(lab, also):
        began = time.monotonic()
        blow()
        if name == "a worker in run_assistant":  # no sooner, or its jobs would spring that scenario's trap
            lab.bring_in_assistant()
        lab.let_them_work()
        faults.append({"fault": name, "seconds": round(time.monotonic() - began, 1)})
        click.echo(f"Survived: {name}", err=True)
    report = {"seed": seed, "faults": faults, **lab.close()}
    report["unhealthy"] = [replica.name for replica in site.replicas if not replica.healthy()]
    report["stopped_badly"] = [replica.name for replica in site.replicas if replica.stop()]
    logs = "".join(replica.log() for replica in site.replicas)
    private = ["/join/", environment["PGPASSWORD"], *(member.visitor.session for member in lab.crew)]
    report["secrets_in_logs"] = sum(secret in logs for secret in private)
    entries = re.split(r"\n(?! )", logs)
    report["tracebacks"] = [entry for entry in entries if "Traceback" in entry and not EXPECTED.search(entry)]
    bad = ("tracebacks", "errors", "changed_by_rebuilding", "unhealthy", "stopped_badly", "secrets_in_logs")
    counts = [count for part in ACCOUNTS for name, count in report[part].items() if name != "acknowledged"]
    return {**report, "passed": not any([*map(report.get, bad), *counts])}


def plan(lab: "Lab", also: tuple[str, ...]) -> list[tuple[str, Callable[[], None]]]:
    from jobs.kinds import all_kinds
    from tests.faults import blows
    from tests.faults.scenarios import SCENARIOS

    if untried := all_kinds().keys() - SCENARIOS.keys():
        raise click.ClickException(f"Add a scenario to tests/faults for: {', '.join(sorted(untried))}.")
    if unknown := set(also) - SCENARIOS.keys():
        raise click.ClickException(f"There is no kind of job called {min(unknown)}.")
    kinds = [kind for kind in SCENARIOS if not lab.quick or kind in (*QUICKLY_KILLED, *also)]
    others = {
        "the web server": blows.kill_web,
        "a job's process": blows.kill_job_process,
        "PostgreSQL": blows.kill_postgres,
        "Redis": blows.kill_redis,
    }
    if not lab.quick:
        others["Redis, hung"] = blows.hang_redis
    if (lab.site.data / "media").is_mount():
        others["the media disk, full"] = blows.fill_disk
    else:
        click.echo("The disk is not filled, since mounting a small one needs root on Linux.", err=True)
    return [
        *((f"a worker in {kind}", partial(blows.kill_worker, lab, kind)) for kind in kinds),
        *((name, partial(blow, lab)) for name, blow in lab.dice.sample(list(others.items()), len(others))),
    ]


def as_text(report: dict[str, Any]) -> str:
    faults = [f"{each['seconds']:6.1f} s  {each['fault']}" for each in report["faults"]]
    figures = {f"{part}, {name}": count for part in ACCOUNTS for name, count in report[part].items()}
    figures |= {name: value for name, value in report.items() if name not in ("faults", *ACCOUNTS)}
    return "\n".join(
        [*faults, "", *(f"{name.replace('_', ' ')}: {value}" for name, value in figures.items())]
    )


if __name__ == "__main__":
    main()
