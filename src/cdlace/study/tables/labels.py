"""The names that readers see."""

LABELS = {
    "noisy": "Noisy",
    "wiener": "Wiener",
    "tv": "TV",
    "cdl": "CDL",
    "cdl-ace": "CDL-ACE",
    "cdl-raw": "CDL, unprocessed images",
    "bm3d": "BM3D",
    "unrolled": "Unrolled (ours)",
    "wavelet": "Undecimated wavelets",
    "fixed": "Fixed weights",
    "reciprocal": "Correlation reciprocal",
    "oracle": "Oracle, k tuned",
    "oracle-early": "Oracle, stopped early",
    "oracle-k1": "Oracle as printed, k = 1",
}
