"""Files held in memory, and the archives made of them."""

import gzip
import io
import lzma
import tarfile
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime

# Fixed, so that the same files give the same sums. Zip allows nothing before 1980.
TIMESTAMP = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class File:
    data: bytes
    mode: int = 0o644


Files = dict[str, File]


def inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": file for name, file in files.items()}


def _tar(files: Files) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, file in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(file.data), file.mode
            entry.mtime = int(TIMESTAMP.timestamp())
            archive.addfile(entry, io.BytesIO(file.data))
    return buffer.getvalue()


def as_tar_gz(files: Files) -> bytes:
    return gzip.compress(_tar(files), compresslevel=6, mtime=0)


def xz(data: bytes) -> bytes:
    """The highest preset, whose window spans an executable."""
    return lzma.compress(data, preset=9 | lzma.PRESET_EXTREME)


def as_tar_xz(files: Files) -> bytes:
    return xz(_tar(files))


def as_zip(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, file in sorted(files.items()):
            entry = zipfile.ZipInfo(name, TIMESTAMP.timetuple()[:6])
            entry.external_attr = file.mode << 16
            archive.writestr(entry, file.data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
