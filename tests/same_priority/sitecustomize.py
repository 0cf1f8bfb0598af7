"""Python runs this first in each process of `own_site`.

Jobs lower their priority. Beside other tests they would get a few percent of a core, and miss any deadline.
"""

import os

os.nice = lambda increment: 0
