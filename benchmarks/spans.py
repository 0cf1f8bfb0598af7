"""`tercet import` of simulated short bouts, as a whole command, at a study's size and at ten times that."""

import json
import os
import random
import tempfile
from pathlib import Path

import click

from benchmarks.evaluate import measure

SECONDS = 600


def simulate(path: Path, movies: int) -> None:
    chance, rows = random.Random(0), ["movie,start,end,label"]
    for movie in range(movies):
        end = 0.0
        while (start := end + chance.uniform(0.1, 10)) < SECONDS:
            end = start + chance.uniform(0.1, 3)
            rows.append(f"mouse{movie},{start:.3f},{end:.3f},{chance.choice(['groom', 'rear', 'sniff'])}")
    path.write_text("\n".join(rows))


@click.command()
@click.option("--movies", default=20, show_default=True)
@click.option("--json", "as_json", is_flag=True)
def main(movies: int, as_json: bool) -> None:
    results = {}
    for count in (movies, 10 * movies):
        with tempfile.TemporaryDirectory() as name:
            os.environ.update(TERCET_DATA=str(Path(name, "data")), DATABASE_URL="", REDIS_URL="")
            measure(Path(name), "-m", "tercet", "status")  # makes the tables
            simulate(table := Path(name, "spans.csv"), count)
            output, cost = measure(
                Path(name), "-m", "tercet", "import", str(table), "--project", "m", "--json"
            )
        report = json.loads(output)
        results[count] = {key: report[key] for key in ("bouts", "lost_bouts", "keyframes")} | cost
    click.echo(json.dumps(results, indent=None if as_json else 2))


if __name__ == "__main__":
    main()
