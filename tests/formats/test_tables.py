import pytest

from core.errors import BadInput
from formats import table
from formats.ava import read_ava, read_exclusions
from formats.table import Column, read_table
from tests.formats.samples import AVA

HEADER = "video_id,timestamp,x1,y1,x2,y2,action_id,person_id\n"
EUROPEAN = AVA.replace(",", ";").replace(".", ",")
MOVIES = [
    Column("path", aliases=("file",)),
    Column("split", required=False),
    Column("take", "integer", required=False),
]
SAVED_AS = {
    "windows": AVA.replace("\n", "\r\n"),
    "doubled returns": AVA.replace("\n", "\r\r\n"),
    "returns alone": AVA.replace("\n", "\r"),
    "no last newline": AVA.strip(),
    "byte-order mark": "\ufeff" + AVA,
    "tabs": AVA.replace(",", "\t"),
    "spaces": AVA.replace(",", " "),
    "padded": AVA.replace(",", " , "),
    "decimal commas": EUROPEAN,
    "quoted": "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in AVA.split()),
    "header": HEADER + AVA,
    "header in other words": "Clip Name,When,X1,Y1,X2,Y2,What,Who\n" + AVA,
    "header from pandas": "0,1,2,3,4,5,6,7\n" + AVA,
    "index column": "," + HEADER + "".join(f"{n},{line}\n" for n, line in enumerate(AVA.split())),
    "title and header": "Kitchen study, spring\n\n" + HEADER.upper().replace(",", ";") + EUROPEAN,
    "joined files": "".join(f"{HEADER}{line}\n" for line in AVA.split()),
    "empty rows": "\n" + AVA.replace("\n", "\n,,,,,,,\n \n"),
    "trailing separators": AVA.replace("\n", ",\n"),
    "ids as floats": AVA.replace(",12,0", ",12.0,0.0"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(saved, way):
    assert read_ava(saved(SAVED_AS[way])).rows.drop("line").rows() == [
        ("007", 902_000, 0.1, 0.2, 0.5, 0.9, 12, 0, None),
        ("007", 903_000, 0.125, 0.2, 0.5, 0.9, 17, 3, None),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (AVA.replace("0902", "soon"), "line 1: timestamp should be a number, not 'soon'"),
        (AVA.replace("\n", "\r\r\n").replace("0.125", "nan"), "line 2: x1 should be a number"),
        ("Title\n\n" + HEADER + AVA.replace(",17,", ",1.5,"), "line 5: action_id should be a whole number"),
        (AVA.replace("007", '"a\nb"', 1).replace("0903", ""), "line 3: timestamp is missing"),
        (AVA + "007,0904,0.1,0.2\n", "line 3: a box needs all"),
        (AVA + "007,0904,0,1,0,2,0,5,0,9,12,0\n", "line 3: expected at most 8 columns"),
        (AVA + "007,0904,10,20,300,400,12,0\n", "line 3: .* in pixels"),
        (AVA + "007,0904,0.5,0.5,0.2,0.2,12,0\n", "line 3: .* ends before it starts"),
        (AVA + "007,-1\n", "line 3: the timestamp -1.0"),
        (AVA + '"007,0904\n' + AVA, "line 3: a quotation mark"),
        (AVA + "Total,1805\n", "line 3: .* totals"),
        (AVA + "x" * 20_000 + ",1\n", "line 3: video_id is longer"),
        (HEADER.replace("y1", "X1") + AVA, "line 1: two columns are named"),
        (HEADER.removeprefix("video_id,") + "1,0,0,1,1,1,1\n", "names the columns video_id"),
        ("Dear diary\n", "line 1: expected rows of video_id"),
        (AVA.encode("utf-16"), "not UTF-8"),
        ("café,1\n".encode("cp1252"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_faults_are_named_with_their_file_and_line(saved, content, message):
    with pytest.raises(BadInput, match=f"^file.csv.*{message}"):
        read_ava(saved(content))


@pytest.mark.parametrize("content", ['a,"1,038"\n', "a;1.038\n", "a\t1,038\n"])
def test_what_could_be_thousands_or_a_fraction_is_not_guessed(saved, content):
    with pytest.raises(BadInput, match="ambiguous"):
        read_exclusions(saved(content))


def test_a_faulty_first_row_is_not_taken_for_a_title(saved):
    with pytest.raises(BadInput, match="line 1: timestamp should be a number"):
        read_exclusions(saved("a,n/a\na,2\n"))


def test_columns_are_found_by_header_in_any_order(saved):
    path = saved('Notes;Split;File\n"two\nlines";train;a, b.mp4\n;;cafe\u0301.mp4\n')
    assert read_table(path, MOVIES).rows() == [("a, b.mp4", "train", None, 2), ("café.mp4", None, None, 4)]
    assert read_table(saved("notes,file\nx,a.mp4\n"), MOVIES)["path"].to_list() == ["a.mp4"]
    with pytest.raises(BadInput, match="header row that names the columns path"):
        read_table(saved("split\ntrain\n"), MOVIES)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r\r\n"])
def test_rows_and_line_numbers_survive_being_read_in_blocks(saved, monkeypatch, line_end):
    monkeypatch.setattr(table, "BLOCK_BYTES", 37)
    content = "path,take\n" + "".join(f'"é\n{number}",{number}\n' for number in range(30))
    rows = read_table(saved(content.replace("\n", line_end)), MOVIES).drop("split").rows()
    assert rows == [(f"é\n{number}", number, 2 + 2 * number) for number in range(30)]


def test_a_table_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(table, "BLOCK_BYTES", 100)
    monkeypatch.setattr(table, "MAX_LINES", 10)
    with pytest.raises(BadInput, match="more than 10 lines"):
        read_ava(saved(AVA * 20))
