"""Formats that people often have and that Tercet does not read, so that a refusal can name them."""

import re
from pathlib import Path

from core.errors import BadInput

AS_CSV = "Save the sheet as CSV, in UTF-8"
AS_SPANS = "Convert it to a table with the header movie,start,end,label"
VIA_CVAT = "Load it into CVAT with its video, and export that as 'CVAT for video 1.1'"
AS_TABLE = "Convert it to a table with the header frame,track_id,x1,y1,x2,y2"
# What a file starts with, what it then is, and what to do about it.
SIGNATURES = [
    (rb"PK\x03\x04.*(\[Content_Types\]\.xml|xl/|_rels/|docProps/)", "an Excel or other Office file", AS_CSV),
    (rb"\xd0\xcf\x11\xe0", "an Excel or other Office file", AS_CSV),
    (rb"PK\x03\x04.*opendocument", "an OpenDocument file", AS_CSV),
    (rb"PK\x03\x04.*\.npy|\x93NUMPY", "a NumPy file", AS_TABLE),
    (rb"PK\x03\x04", "an archive or a workbook", "Unpack it, or save it as CSV"),
    (rb"\x1f\x8b|7z\xbc\xaf|Rar!|\xfd7zXZ|BZh.1AY|.{257}ustar", "compressed or packed", "Unpack it first"),
    (rb"MATLAB", "a MATLAB file", "Use the same annotations' pyannot.pkl or JHMDB-GT.pkl"),
    (rb"\x89HDF", "an HDF5 file, as SLEAP and DeepLabCut write", AS_TABLE),
    (rb"PAR1", "a Parquet file", "Save it as CSV"),
    (rb"%PDF", "a PDF document", "Import the table that it was made from"),
    (rb"\xff\xd8\xff|\x89PNG|GIF8[79]a", "a picture", "Import the file that holds its boxes"),
    (rb"\0...ftyp|\x1aE\xdf\xa3|RIFF....AVI ", "a video", "Add it on the project's page, or with tercet add"),
]
# The same for what its first lines hold. Every pattern of an entry has to be there.
MARKERS = [
    ([r"<annotation[ >]", r"<(filename|object|size)>"], "Pascal VOC XML, for one picture", VIA_CVAT),
    ([r"<viper\b"], "a ViPER (XGTF) file", "Use the same annotations' pyannot.pkl or UCF101v2-GT.pkl"),
    ([r"<Workbook\b"], "an Excel workbook", AS_CSV),
    ([r"(?i)\A\s*<(!doctype html|html)"], "a web page", "Download the raw file that it shows"),
    ([r"\Aversion https://git-lfs"], "a Git LFS pointer", "Fetch the file itself with git lfs pull"),
    ([r"\bannotation_id,", r"\blead_time\b"], "Label Studio's CSV export", "Export the project as JSON"),
    (
        [r'"_via_(settings|img_metadata)"|\bregion_shape_attributes\b|"shape_attributes"'],
        "a file of VIA 2",
        AS_TABLE,
    ),
    ([r"\A\W?# Exported using VGG"], "VIA's CSV export", "Save the project itself, which is JSON"),
    ([r'"shapes"\s*:', r'"imagePath"|"shape_type"'], "LabelMe JSON, for one picture", VIA_CVAT),
    ([r'"images"\s*:\s*\[', r'"file_name"\s*:'], "COCO JSON", VIA_CVAT),
    ([r'"image_id"\s*:', r'"category_id"\s*:'], "COCO JSON", VIA_CVAT),
    ([r'"categories"\s*:\s*\{', r'"items"\s*:\s*\['], "Datumaro JSON", VIA_CVAT),
    ([r'"confidence"\s*:', r'"box"\s*:\s*\{'], "Ultralytics' JSON", AS_TABLE),
    ([r"\bconfidence,box\b"], "Ultralytics' table with each box in one cell", AS_TABLE),
    ([r'"segment"\s*:\s*\[', r'"annotations"\s*:'], "ActivityNet JSON", AS_SPANS),
    ([r"\Ascorer\b", r"(?m)^bodyparts\b"], "DeepLabCut's table of body parts", AS_TABLE),
    ([r"(?m)^[0-9:.,]{9,12} --> [0-9:.,]{9,12}"], "a file of subtitles", AS_SPANS),
    ([r"\A(\d{1,3}( [01]\.\d+){4}( [\d.]+)? *(\n+|\Z))++\Z"], "YOLO's labels for one picture", VIA_CVAT),
]


def refuse_foreign_bytes(path: Path, start: bytes) -> None:
    for signature, what, advice in SIGNATURES:
        if re.match(signature, start, re.DOTALL):
            raise BadInput(f"{path.name} is {what}. {advice}.")


def refuse_foreign_text(path: Path, head: str) -> None:
    for patterns, what, advice in MARKERS:
        if all(re.search(pattern, head) for pattern in patterns):
            raise BadInput(f"{path.name} is {what}, which Tercet does not import. {advice}.")
