from movies.models import Movie
from tests.support.videos import make_video


def test_a_cameras_raw_streams_are_added_and_all_else_is_named(tercet, tmp_path):
    folder = tmp_path / "cams"
    (folder / ".old").mkdir(parents=True)
    (folder / "frames").mkdir()
    for seconds, name in enumerate(["yard.h264", "door.264", "gate.DAV", "hall.bin", ".old/lost.h264"], 1):
        make_video(tmp_path / "raw.h264", seconds).rename(folder / name)
    for number in range(12):
        (folder / "frames" / f"{number:02}.jpg").touch()
    (folder / "elsewhere").symlink_to(tmp_path)
    (folder / "moved.mp4").symlink_to(tmp_path / "gone.mp4")

    result = tercet("add", folder)

    assert set(Movie.objects.values_list("name", flat=True)) == {"yard", "door", "gate"}
    named = [line.split(":")[0] for line in result.stderr.splitlines() if line.startswith("Passed over")]
    pictures = ", ".join(f"frames/{number:02}.jpg" for number in range(10)) + " and 2 more"
    assert named == [f"Passed over {x}" for x in (".old", "elsewhere", pictures, "hall.bin", "moved.mp4")]
    assert "Added hall.bin" in tercet("add", folder / "hall.bin").stderr


def test_videos_that_a_list_leaves_out_are_named(tercet, tmp_path):
    videos = [make_video(tmp_path / f"{seconds}.mp4", seconds) for seconds in (1, 2)]
    (tmp_path / "list.csv").write_text("file,split\n1.mp4,val\n")

    result = tercet("add", *videos, "--list", tmp_path / "list.csv")

    assert "Passed over 2.mp4: not in the list." in result.stderr
