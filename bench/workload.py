"""What a section is made of."""

from collections.abc import Callable, Iterator

from .inputs import Inputs
from .report import Row

Rows = Iterator[Row]
Workloads = dict[str, Callable[[Inputs], Rows]]

# Room for a dense input's rows.  Every other setting stays at its default unless it is the subject.
ROOMY = "SET pgfit.work_mem = '1GB'"
