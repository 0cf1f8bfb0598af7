import os

# Before any import that reads it. Hugging Face's client otherwise reports on the machine as it downloads.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# torch's threads otherwise spin while they wait, and with one core busy two are three times slower than one.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# polars' allocator otherwise keeps the addresses of memory that it has freed, and `ulimit` counts them.
os.environ.setdefault("_RJEM_MALLOC_CONF", "retain:false")
