import os
import subprocess
import sys
import zipfile

from PIL import Image
from support import ROOT, as_uint8, camera, noisy


def test_a_wheel_works_outside_the_checkout(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT],
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    before = sorted(site.rglob("*"))
    assert (site / "cdlace/py.typed").exists()
    assert (site / "cdlace/shipped/unrolled-colour.npz").stat().st_size <= 5e6
    work.mkdir()
    Image.fromarray(as_uint8(noisy(camera()))).save(work / "photo.png")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-X", "importtime", "-m", "cdlace", *arguments]
        return subprocess.run(
            command, cwd=work, env=environment, capture_output=True, text=True, check=True
        )

    assert "torch" not in run("denoise", "photo.png", "-o", "clean.png").stderr
    assert "2 iterations" in run("learn", "photo.png", "-o", "d.npz", "--max-iter", "2").stdout
    assert str(site) in run("reproduce", "--dry-run", "--config", "study=quick").stdout
    assert sorted(site.rglob("*")) == before, "the install must work read-only"
