from django import template

from detection.models import Box
from movies.addresses import still_url
from movies.windows import clock

register = template.Library()
register.filter(clock)
register.simple_tag(still_url)


@register.filter
def running_time(duration_ms: int) -> str:
    """To the nearest second, unless there is less than one."""
    return clock(round(duration_ms, -3) or duration_ms)


@register.filter
def outline(box: Box) -> dict[str, str]:
    """The attributes of an SVG rectangle over the still."""
    sides = {"x": box.x1, "y": box.y1, "width": box.x2 - box.x1, "height": box.y2 - box.y1}
    return {name: f"{share:.2%}" for name, share in sides.items()}
