"""What a prediction consists of. The web process reads this."""

DETECTIONS, TUBES, VIDEO = "detections.csv", "tubes.jsonl", "video.mp4"
CONTENT_TYPES = {
    DETECTIONS: "text/csv; charset=utf-8",
    TUBES: "application/jsonl; charset=utf-8",
    VIDEO: "video/mp4",
}
# The least score at which a label is drawn, and belongs to a tube.
THRESHOLD = 0.5
