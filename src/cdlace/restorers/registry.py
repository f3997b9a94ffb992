"""The table of reconstruction methods. It imports no numerical library, for a quick `--help`."""

from typing import Any, NamedTuple

DEFAULT_METHOD = "unrolled"


class Method(NamedTuple):
    """A function of (problem, strength, trained, **options). Its name is that of its denoiser."""

    summary: str
    function: str
    options: tuple[tuple[str, Any], ...] = ()


METHODS = {
    "unrolled": Method("the trained denoiser as a prior", "restorers.splitting:restore_with_prior"),
    "tv": Method("total variation", "restorers.splitting:restore_tv"),
    "cdl": Method("sparse coding with CDL filters", "restorers.sparse:restore_sparse"),
    "cdl-ace": Method("sparse coding with CDL-ACE filters", "restorers.sparse:restore_sparse"),
    "cdl-ace-reciprocal": Method(
        "the same with correlation-reciprocal weights",
        "restorers.sparse:restore_sparse",
        (("is_weighted", True),),
    ),
}
