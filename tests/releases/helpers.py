import io
from zipfile import ZipFile

from click.testing import CliRunner

from tercet.cli import main
from tests.support.scenes import finish


def label(person, *labels):
    finish([person], *labels)


def tercet(*arguments, fails=False):
    """Runs a command on the test project. A failure must be a message, not a traceback."""
    project = () if "--project" in arguments else ("--project", "lab")
    result = CliRunner().invoke(main, [*map(str, arguments), *project], catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result


def read_folder(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def exported(folder, *options):
    tercet("export", folder, *options)
    return read_folder(folder)


def unzipped(response):
    assert response.status_code == 200, response.content
    archive = ZipFile(io.BytesIO(response.getvalue()))
    return {name: archive.read(name) for name in archive.namelist()}


def lines(data):
    return data.decode().splitlines()
