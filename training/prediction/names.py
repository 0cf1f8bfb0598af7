"""What a prediction consists of. The web process reads this."""

from core.errors import BadInput

DETECTIONS, TUBES, VIDEO = "detections.csv", "tubes.jsonl", "video.mp4"
CONTENT_TYPES = {
    DETECTIONS: "text/csv; charset=utf-8",
    TUBES: "application/jsonl; charset=utf-8",
    VIDEO: "video/mp4",
}
TABLE = "detections.parquet"  # the only file of a pushed model's prediction
# The least score of a label in a tube, and of a box that is drawn.
THRESHOLD = 0.5


def check_threshold(threshold: float) -> None:
    if not 0.01 <= threshold <= 1:
        raise BadInput("The threshold must be a number from 0.01 to 1.")
