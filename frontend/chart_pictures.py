"""Serves a chart as an SVG picture.

A page shows one with `<img src=… alt=…>`, beside a table of the same figures. The picture has an address of
its own, so the page never waits for matplotlib and the picture's inline styles stay outside the page's CSP.
"""

import io
import threading
import warnings
from hashlib import sha256
from typing import Any

from django.core.cache import cache as drawn
from django.http import HttpResponse

from frontend.charts import Bars, Chart, Lines, one_line, palette

POINTS_PER_INCH = 72
PIXELS_PER_INCH = 96
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "Cache-Control": "private, no-cache",
}

# matplotlib's settings are global to the process.
_drawing = threading.Lock()


def chart_response(chart: Chart) -> HttpResponse:
    svg = drawn.get_or_set(f"chart-{sha256(repr(chart).encode()).hexdigest()}", lambda: to_svg(chart), 3600)
    return HttpResponse(svg, content_type="image/svg+xml", headers=HEADERS)


def to_svg(chart: Chart) -> bytes:
    svg = io.BytesIO()
    with _drawing:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        # The browser draws the text, with fonts that have the glyphs that matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        with rc_context(_style()):
            inches = (chart.width / PIXELS_PER_INCH, chart.height / PIXELS_PER_INCH)
            figure = Figure(inches, layout="constrained")
            axes: Any = figure.subplots()
            chart.draw(axes)
            if isinstance(chart, Bars | Lines) and len(chart.series) > 1:
                names = [one_line(series.name) for series in chart.series]
                figure.legend(axes.containers or axes.lines, names, loc="outside upper right", ncols=3)
            figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _style() -> dict[str, Any]:
    colours = palette()
    return {
        "svg.fonttype": "none",
        "svg.hashsalt": "tercet",
        "text.parse_math": False,
        "font.size": 12 * POINTS_PER_INCH / PIXELS_PER_INCH,
        "text.color": colours["text"],
        "axes.labelcolor": colours["quiet"],
        "axes.edgecolor": colours["line"],
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": colours["line"],
        "grid.linewidth": 0.5,
        "hatch.linewidth": 0.6,
        "legend.frameon": False,
        "xtick.color": colours["line"],
        "ytick.color": colours["line"],
        "xtick.labelcolor": colours["quiet"],
        "ytick.labelcolor": colours["text"],
    }
