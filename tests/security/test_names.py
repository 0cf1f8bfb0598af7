"""One awkward name, given to everything that takes text, comes out everywhere as text."""

import csv
import io
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

from django.core.files.uploadedfile import SimpleUploadedFile

from formats.label_lists import read_vocabulary
from releases.exports.catalogue import FORMATS
from tests.security.expectations import EXPECTED
from tests.security.world import furnish
from tests.support.scenes import LEFT, SIT, Person, drain

NAME = """=1+1"' odd=1><odd>{{7*7}}$\\odd$;=2,=3 ../é\r\nOdd: #]"""


class Markup(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert "odd" not in (tag, *dict(attributes)), self.get_starttag_text()


def check_file(name, content):
    """Returns whether the name is in it, so that the test can tell that it looked in the right places."""
    if name.endswith(("html", ".md", "markdown")):
        Markup().feed(content.decode())
    elif name.endswith("svg+xml"):
        assert not [element for element in ElementTree.fromstring(content).iter() if "odd" in element.tag]
    elif name.endswith("csv"):
        cells = [cell for row in csv.reader(io.StringIO(content.decode(), newline="")) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "@"))], name
    elif name.endswith((".py", ".yaml")):
        assert b"odd" not in content.lower(), name
    return b"7*7" in content.replace(b"\\", b"")


def test_names_and_notes_stay_text_in_pages_headers_configs_and_spreadsheets(project, tmp_path):
    admin = Person(project, "admin")
    values = furnish(project, admin, tmp_path, NAME)
    project.labels.filter(number=SIT).update(name="<odd>7*7")  # short enough for a chart
    table = io.StringIO()
    csv.writer(table).writerow([NAME, 0, *LEFT, SIT, 0])
    sent = {"files": SimpleUploadedFile("=<odd>.csv", table.getvalue().encode())}
    upload = admin.client.post(f"{admin.api}/imports", sent).json()["id"]
    drain("labels")
    admin.post(f"imports/{upload}/confirm")
    drain("labels")
    addresses = [address.format_map(values) for address, allowed in EXPECTED.items() if allowed.get("GET")]
    addresses = [a for a in addresses if not a.endswith(".svg") or "statistics" in a]  # one kind is enough
    addresses.remove(f"{admin.api}/exports/frames")  # the imported movie has no video
    addresses += [f"/p/lab/import/{upload}/", "/p/lab/quality/agreement.csv"]
    addresses += [f"{admin.api}/exports/{name}.zip?release=v1" for name in FORMATS]
    addresses += [f"{admin.api}/exports/mot.zip"]
    shown_in = set()

    for address in addresses:
        response = admin.client.get(address)
        assert response.status_code in (200, 302), (address, response.getvalue())
        assert "Odd" not in response.headers
        kind = response["Content-Type"].partition(";")[0]
        files = {kind: response.getvalue()}
        if kind == "application/zip":
            archive = zipfile.ZipFile(io.BytesIO(files[kind]))
            files = {name: archive.read(name) for name in archive.namelist()}
        for name, content in files.items():
            assert not name.startswith("/")
            assert ".." not in name.split("/")
            if check_file(name, content):
                shown_in.add(name.replace(".", "/").rpartition("/")[2])
            if name.endswith(".pbtxt"):
                (tmp_path / "map").write_bytes(content)
                assert NAME in [label.name for label in read_vocabulary(tmp_path / "map")]

    assert shown_in >= {"html", "json", "csv", "svg+xml", "md", "pbtxt"}
    outside = [path for path in tmp_path.rglob("*") if path.is_file() and "media" not in path.parts]
    assert sorted(path.suffix for path in outside) == ["", ".mp4"]  # the two that this test wrote
