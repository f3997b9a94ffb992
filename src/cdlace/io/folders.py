"""Finding image files."""

from pathlib import Path

# The module that reads and writes each kind of file.
FORMATS = {
    suffix: module.partition(":")[0]
    for module, suffixes in {
        "io.formats.common:opened": ".png .jpg .jpeg .bmp .webp .gif",
        "io.formats.tiff:opened": ".tif .tiff .btf",
        "io.formats.npy:opened": ".npy",
        "io.formats.fits:opened": ".fits .fit .fts",
        "io.formats.nifti:opened": ".nii .nii.gz",
    }.items()
    for suffix in suffixes.split()
}
# Formats that people have, and that are refused by name.
UNREAD = {
    ".dcm": "DICOM",
    ".dicom": "DICOM",
    ".ima": "DICOM",
    ".jp2": "JPEG 2000",
    ".heic": "HEIF",
}
UNREAD |= dict.fromkeys((".ppm", ".pgm", ".pnm"), "Netpbm")


def suffix_of(path: Path) -> str:
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


def list_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """The image files directly in `folder`, by name, and its other files, hidden ones aside."""
    files = sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")
    images = [path for path in files if suffix_of(path) in FORMATS]
    return images, sorted(set(files) - set(images))


def image_files(path: Path) -> list[Path]:
    """The file `path`, or the image files in that folder."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    images = list_folder(path)[0] if path.is_dir() else [path]
    if not images:
        raise ValueError(f"{path} holds no image files ({' '.join(FORMATS)})")
    return images
