from evaluation.stored_statistics import compute_statistics
from evaluation.uploads import score_upload

__all__ = ["compute_statistics", "score_upload"]
