"""The readers of tables of spans, BORIS and ELAN."""

import pytest

from core.errors import BadInput
from formats.boris import read_boris_project
from formats.boris_exports import read_boris_export
from formats.elan import read_elan
from formats.meanings import Meanings
from formats.recognise import Format, recognise
from formats.span_table import read_span_table
from tests.formats.span_samples import boris_observation, boris_project

TWO_FILES = {
    "a.mp4": ((0, 10_000), [("Pup", "rest", 8000, 10_000)]),
    "b.mp4": (
        (0, 20_000),
        [("Pup", "rest", 0, 2000), ("", "call", 5000, 5000), ("", "call: loud", 5000, 5000)],
    ),
}


def saved(folder, text, kind, name="file.csv"):
    (folder / name).write_text(text)
    assert recognise(folder / name) == kind
    return folder / name


def by_movie(spans):
    return {o.video_id: (o.covered, o.spans) for o in spans.observations}


@pytest.mark.parametrize(
    "text",
    [
        "movie,start,end,label\nm,62.5,64,eat",
        "m,62.5,64,eat",
        "My study\n\nBehaviour;Video file;Start (s);Stop (s)\r\neat;m;62,5;64\r\n;;;\r\n",
        "video\tonset\toffset\taction\nm\t1:02.5\t00:01:04.000\teat",
        "clip,start_ms,duration_ms,activity\nm,62500,1500,eat",
        "movie,start time,end time,label\nm,1m2.5s,64 s,eat",
    ],
)
def test_a_table_is_read_however_it_is_spelled(tmp_path, text):
    spans = read_span_table(saved(tmp_path, text, Format.SPAN_TABLE), Meanings())
    assert by_movie(spans) == {"m": (None, [("", "eat", 62_500, 64_000)])}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("m,5,4,eat", "ends before it starts"),
        ("m,-1,4,eat", "before the movie's"),
        ("m,1:75,2:00,eat", "not '1:75'"),
        ("m,nan,4,eat", "not 'nan'"),
        ('m,1.5,"1,038",eat', "ambiguous"),
        (",1,2,eat", "missing"),
    ],
)
def test_a_faulty_row_is_refused_by_its_line(tmp_path, row, cause):
    with pytest.raises(BadInput, match=f"line 2: .*{cause}"):
        read_span_table(saved(tmp_path, f"movie,start,end,label\n{row}", Format.SPAN_TABLE), Meanings())


def test_a_boris_observation_is_parted_among_its_videos_less_its_offset(tmp_path):
    events = [
        [108, "Pup", "rest", "", ""],
        [112, "Pup", "rest", "", ""],
        [115, "", "call", "loud|None", "", 7],
    ]
    fields = {"time offset": 100, "independent_variables": {"dose": "5"}}
    live = boris_observation([[1, "", "run", "", ""], [3, "", "call", "", ""]], {})
    path = boris_project(
        tmp_path, {"one": boris_observation(events, {"a.mp4": 10, "b.mp4": 20}, **fields), "live": live}
    )

    spans = read_boris_project(path, Meanings())

    assert by_movie(spans) == TWO_FILES | {
        "live": ((0, 3000), [("", "call", 3000, 3000), ("", "run", 1000, 3000)])
    }
    assert spans.observations[0].columns == {"dose": "5"}
    assert "'run' at 1 s in 'live'" in spans.notes[0]
    path.write_text('{"behaviors_conf": []}')
    with pytest.raises(BadInput, match="not laid out as a BORIS project"):
        read_boris_project(path, Meanings())


NEW = "Observation id,Source,Time offset (s),Media duration (s),FPS,dose,Subject,Behavior,Modifier #1"
ABOUT = "one,player #1:a.mp4;b.mp4|player #2:c.mp4,100,10.000;20.000|30.000,25;25|25,5"
EXPORTS = {
    "new tabular": f"""{NEW},Behavior type,Time
{ABOUT},Pup,rest,,START,108
{ABOUT},Pup,rest,,STOP,112
{ABOUT},,call,loud,POINT,115""",
    "new aggregated": f"""{NEW},Behavior type,Start (s),Stop (s)
{ABOUT},Pup,rest,,STATE,108,112
{ABOUT},No focal subject,call,loud,POINT,115,115""",
    "old tabular": """Observation id,one
Player #1,a.mp4
Player #1,b.mp4
Time offset (s),100.0
variable,value
dose,5

Time,Media file path,Total length,FPS,Subject,Behavior,Modifier 1,Status
108,a.mp4,30,25,Pup,rest,,START
112,b.mp4,30,25,Pup,rest,,STOP
115,b.mp4,30,25,,call,loud,POINT""",
    "old aggregated": """\
Observation id,Media file,Total length,FPS,dose,Subject,Behavior,Modifiers,Behavior type,Start (s),Stop (s)
one,a.mp4,30,25,5,Pup,rest,,STATE,8,12
one,b.mp4,30,25,5,No focal subject,call,loud,POINT,15,15""",
}


@pytest.mark.parametrize("layout", EXPORTS)
def test_every_layout_of_boris_exports_gives_what_the_project_does(tmp_path, layout):
    path = saved(tmp_path, EXPORTS[layout], Format.BORIS_EXPORT)
    spans = read_boris_export(path, Meanings(), {"a.mp4": 10_000}.get)
    assert (by_movie(spans), spans.observations[1].columns) == (TWO_FILES, {"dose": "5"})

    without_lengths = read_boris_export(path, Meanings(), {}.get)
    assert list(by_movie(without_lengths)) == (["one"] if "old" in layout else ["a.mp4", "b.mp4"])


def tier(name, annotations, attributes=""):
    """An annotation is an id, a value, and two slots' numbers, or its parent and the one before it."""
    xml = ""
    for own, value, first, second in annotations:
        tag, links = "ALIGNABLE_ANNOTATION", f'TIME_SLOT_REF1="t{first}" TIME_SLOT_REF2="t{second}"'
        if isinstance(first, str):
            tag, links = "REF_ANNOTATION", f'ANNOTATION_REF="{first}" PREVIOUS_ANNOTATION="{second}"'
        xml += f'<ANNOTATION><{tag} ANNOTATION_ID="{own}" {links}>'
        xml += f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></{tag}></ANNOTATION>"
    return f'<TIER TIER_ID="{name}" {attributes}>{xml}</TIER>'


def elan(folder, *tiers):
    text = f"""<ANNOTATION_DOCUMENT><HEADER TIME_UNITS="milliseconds">
    <MEDIA_DESCRIPTOR MEDIA_URL="file:///sound.wav"/>
    <MEDIA_DESCRIPTOR MEDIA_URL="file:///c:/my%20play.mp4" TIME_ORIGIN="500"/></HEADER>
    <TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t0" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="t1"/>
    <TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="4000"/></TIME_ORDER>{"".join(tiers)}
    <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="phase" CONTROLLED_VOCABULARY_REF="Phases"/>
    <CONTROLLED_VOCABULARY CV_ID="Phases"><CV_ENTRY_ML><CVE_VALUE DESCRIPTION="Keeps still">hold</CVE_VALUE>
    <CVE_VALUE>halten</CVE_VALUE></CV_ENTRY_ML></CONTROLLED_VOCABULARY></ANNOTATION_DOCUMENT>"""
    return read_elan(saved(folder, text, Format.ELAN, "play.eaf"), Meanings())


def test_elan_times_unaligned_slots_and_references_on_the_videos_clock(tmp_path):
    phases = [("b", "lift", 0, 1), ("c", "hold", 1, 2)]
    spans = elan(
        tmp_path,
        tier("hand", [("e", "right", "c", "d"), ("d", "left", "c", "")], 'PARENT_REF="phases"'),
        tier("reach", [("a", "", 0, 2)], 'PARTICIPANT="Ann"'),
        tier("phases", phases, 'PARENT_REF="reach" LINGUISTIC_TYPE_REF="phase"'),
        tier("speech", [("f", "and so on " * 20, 0, 2)]),
    )

    times = {"reach": (500, 4500), "lift": (500, 2500), "hold": (2500, 4500)}
    times |= {"right": (3500, 4500), "left": (2500, 3500)}
    assert by_movie(spans) == {"my play.mp4": (None, [("Ann", label, *at) for label, at in times.items()])}
    assert (spans.terms["hold"].group, spans.terms["hold"].definition) == ("Phases", "Keeps still")
    assert "halten" not in spans.terms
    assert "free text: 'speech'" in spans.notes[0]


def test_elan_tiers_with_the_same_labels_are_individuals_or_raters(tmp_path):
    [both] = elan(tmp_path, *(tier(name, [(name, "play", 0, 2)]) for name in ("Ann", "Bo"))).observations
    assert [span.individual for span in both.spans] == ["Ann", "Bo"]

    rated = elan(tmp_path, *(tier(name, [(name, "play", 0, 2)], f'ANNOTATOR="{name}"') for name in "AB"))
    assert [(o.rater, o.spans) for o in rated.observations] == [(n, [("", "play", 500, 4500)]) for n in "AB"]
