"""The data folders and backups that each version made must open, whole, in this one."""

import json
import lzma
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from projects.vocabulary import ava_labels

HERE = Path(__file__).parent
VERSIONS = ["0.1.0", "0.2.0"]


def as_it_was(now, then):
    """`now` without the tables and fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: as_it_was(now[name], then[name]) for name in then.keys() & now.keys()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(as_it_was, now, then))
    return now


def as_migrated(survey):
    """That of 0.1.0, with the fields that have since got another name or type, and AVA's definitions."""
    for row in survey["rows"]["movies.Movie"]:
        row["has_suggestions"], row["suggestions_from"] = row.pop("hinted"), row.pop("hints_from")
    for row in survey["rows"]["annotation.Round"]:
        row["extra_candidates"], row["suggestions"] = row.pop("suggested"), row.pop("hints")
        for users in ("finished", "proposers"):
            row[users] = [int(user) for user in re.findall(r"\d+", row[users])]
    definitions = {label.name: label.definition for label in ava_labels()}
    for row in survey["rows"]["projects.Label"]:
        row["definition"] = row["definition"] or definitions.get(row["name"], "")
    return survey


def unpack(version, folder):
    """Returns the survey that came with it."""
    with tarfile.open(HERE / f"{version}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(folder)
    survey = json.loads((folder / "survey.json").read_text(encoding="utf-8"))
    return as_migrated(survey) if version == "0.1.0" else survey


def run(site, *arguments):
    return subprocess.check_output(
        [sys.executable, "-m", *arguments], env=os.environ | site, cwd=HERE.parents[1]
    )


def assert_holds(site, then):
    now = json.loads(run(site, "tests.versions.survey"))

    assert as_it_was(now, then) == then
    assert now["password"] and set(now["statuses"]) == {200}
    assert all(now["rows"][model] for model in ("annotation.Answer", "consensus.Truth", "evaluation.Score"))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_data_folder_holds_all_that_it_did(version, own_site):
    assert_holds(own_site, unpack(version, Path(own_site["TERCET_DATA"])))


@pytest.mark.parametrize("on_postgres", [False, True])
@pytest.mark.parametrize("version", VERSIONS)
def test_a_backup_restores_all_that_it_held(version, on_postgres, own_site, tmp_path, request):
    if on_postgres:
        own_site["DATABASE_URL"] = request.getfixturevalue("postgres_server").new_database()
    backup = tmp_path / "backup.tar"
    backup.write_bytes(lzma.decompress((HERE / f"{version}-backup.tar.xz").read_bytes()))

    run(own_site, "tercet", "restore", backup)

    then = unpack(version, tmp_path / "as it was")
    then["files"] = {name: digest for name, digest in then["files"].items() if "/cache/" not in name}
    assert_holds(own_site, then)
