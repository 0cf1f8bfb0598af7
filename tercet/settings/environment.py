"""Everything a user can set comes from the environment; see docs/commands.md."""

import environ

from tercet import home

env = environ.Env()

DATA_FOLDER = home.data_folder()
SITE_URL = env.str("TERCET_URL", "").rstrip("/")
PROPOSER = env.str("TERCET_PROPOSER", "")
REDIS_URL = env.str("REDIS_URL", "")
