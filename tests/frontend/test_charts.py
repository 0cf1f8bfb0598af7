from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from frontend.chart_pictures import chart_response, to_svg
from frontend.charts import Bars, Columns, Lines, Series, palette

AWKWARD = [r"$\frac{1$", "<script>&", "走る", "_hidden"]


def texts(svg):
    return {node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}


@pytest.mark.filterwarnings("error::UserWarning")
def test_names_are_drawn_as_the_text_that_they_are():
    series = [Series(name, [1, 20, None, 3000, 0]) for name in AWKWARD[2:]]

    svg = to_svg(Bars([*AWKWARD, "a\x00b"], series, "Labels", log=True))

    assert texts(svg) >= {*AWKWARD, "a b", "1,000"}
    assert palette()["accent"].encode() in svg


def test_charts_drawn_at_once_in_threads_are_the_same_as_one_by_one():
    charts = [
        Bars([], [Series("None", [])], "Nothing"),
        Columns(["1", "2"], [0, 0], "People", "Keyframes", log=True),
        Lines([1, 2, 3], [Series("mAP", [0.1, None, 0.3])], "Epoch", "mAP"),
    ]

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(to_svg, charts)) == [to_svg(chart) for chart in charts]


def test_a_chart_opened_by_itself_can_run_no_script():
    response = chart_response(Columns(["1"], [1], "People", "Keyframes"))

    assert response["Content-Type"] == "image/svg+xml"
    assert "default-src 'none'" in response["Content-Security-Policy"]
