import pytest

from cdlace.study.jobs import digest


@pytest.fixture
def digest_of(tmp_path, monkeypatch):
    """The digest of cdlace.jobs.job in a package with these files, and these texts in them."""

    def forget():
        for value in vars(digest).values():
            getattr(value, "cache_clear", int)()

    def compute(**texts):
        files = {"__init__": "from cdlace.lib.used import f", "jobs/__init__": "", "jobs/near": ""}
        files |= {"lib/__init__": "", "lib/used": "", "lib/other": ""}
        for name, text in (files | texts).items():
            path = tmp_path / "cdlace" / (name if "." in name else f"{name}.py")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        forget()
        return digest.reference("jobs.job:run")

    monkeypatch.setattr(digest, "PACKAGE", tmp_path / "cdlace")
    yield compute
    forget()


@pytest.mark.parametrize(
    ("job", "changed"),
    [
        ("import cdlace.lib.used", "lib/used"),
        ("import os, cdlace.lib.used as u", "lib/used"),
        ("from cdlace.lib import used", "lib/used"),
        ("from cdlace.lib.used import f", "lib/used"),
        ("from cdlace.lib.used import *", "lib/used"),
        ("from cdlace.lib.used import f", "lib/__init__"),
        ("from ..lib import used", "lib/used"),
        ("from . import near", "jobs/near"),
        ("from .near import f", "jobs/near"),
        ("def run():\n    from cdlace.lib import used", "lib/used"),
        ("import_module('cdlace.lib.used')", "lib/used"),
        ("import_module('.near', __package__)", "jobs/near"),
        ("resolve('lib.used:f')", "lib/used"),
        ("import cdlace", "lib/used"),
        ("from cdlace import f", "lib/used"),
        ("", "jobs/__init__"),
        ("read('page.jinja')", "jobs/page.jinja"),
    ],
)
def test_every_form_of_import_is_seen_and_nothing_else(digest_of, job, changed):
    files = {"jobs/job": job, changed: "A = 1"}
    assert digest_of(**files) != digest_of(**files | {changed: "A = 2"})
    assert digest_of(**files) == digest_of(**files | {"lib/other": "A = 2"})


def test_comments_docstrings_and_layout_do_not_count(digest_of):
    plain = digest_of(**{"jobs/job": "def run(a):\n    return a + 1"})
    dressed = '"""Why."""\n\ndef run(\n    a,\n):\n    """How."""\n    return (a+1)  # one more'
    assert digest_of(**{"jobs/job": dressed}) == plain
