"""Finding image files."""

from pathlib import Path

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".npy")


def list_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """The image files directly in `folder`, by name, and its other files, hidden ones aside."""
    files = sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    return images, sorted(set(files) - set(images))


def image_files(path: Path) -> list[Path]:
    """The file `path`, or the image files in that folder."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    images = list_folder(path)[0] if path.is_dir() else [path]
    if not images:
        raise ValueError(f"{path} holds no image files ({' '.join(IMAGE_SUFFIXES)})")
    return images
