import os

# Before any import that reads it. Hugging Face's client otherwise reports on the machine as it downloads.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
