"""The size of the download."""

from collections.abc import Iterator

from benchmarks.table import Line, megabytes
from releasing.files import xz
from rig import tools


def measure(_quick: bool) -> Iterator[Line]:
    """The module archive holds `unmoor` alone for each platform, packed with xz."""
    packed = len(xz(tools.executable("unmoor").read_bytes()))
    work = "Size of `unmoor` for Linux, compressed as in the module archive"
    yield Line(work, None, megabytes(packed))
