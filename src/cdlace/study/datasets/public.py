"""The public image sets: pinned addresses and checksums, and no image itself."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_CONVOLT = "mechatoz/convolt/c428c28547ce3db52dd0c0b36ff85c92448b8cc6/datasets/Images"
_DNCNN = "cszn/DnCNN/e93b27812d3ff523a3a79d19e5e50d233d7a8d0a"
ADDRESSES = {
    name: f"https://raw.githubusercontent.com/{folder}"
    for name, folder in {
        "city": f"{_CONVOLT}/city_100_100",
        "fruit": f"{_CONVOLT}/fruit_100_100",
        "bsd68": f"{_DNCNN}/testsets/BSD68",
        "set12": f"{_DNCNN}/testsets/Set12",
        "train400": f"{_DNCNN}/TrainingCodes/DnCNN_TrainingCodes_v1.0/data/Train400",
    }.items()
}


@cache
def checksums() -> dict[str, str]:
    """The SHA-256 of each file, by "set/file"."""
    lines = Path(__file__).with_name("checksums.txt").read_text().splitlines()
    return dict(line.split() for line in lines)


def public_names(selection: str) -> list[str]:
    """The files of a set, or the one file "set/file"."""
    names = sorted(name for name in checksums() if selection in (name, name.split("/")[0]))
    if not names:
        raise ValueError(f"no public image is called {selection!r}; the sets are {list(ADDRESSES)}")
    return names


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch(
    name: str,
    checksum: str,
    mirror: str | None = None,
    addresses: Mapping[str, str] = ADDRESSES,
    cache_folder: Path | None = None,
) -> Path:
    """A verified copy of "set/file": from `mirror` if one is given, else downloaded and cached."""
    if mirror is not None:
        path = Path(mirror, name)
        if not path.is_file():
            raise ValueError(f"data_mirror has no file {path}")
        if file_digest(path) != checksum:
            raise ValueError(f"{path} is corrupt or another image: its SHA-256 is not {checksum}")
        return path
    import pooch

    folder, file = name.split("/")
    url, home = f"{addresses[folder]}/{file}", cache_folder or pooch.os_cache("cdlace") / "images"
    try:
        return Path(pooch.retrieve(url, f"sha256:{checksum}", file, home / folder))
    except OSError as error:
        raise ValueError(
            f"could not download {url} ({type(error).__name__}). Either connect to the network, or "
            f"pass --config data_mirror=DIR, where DIR holds {name}. study=bundled needs neither."
        ) from error
