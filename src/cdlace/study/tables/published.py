"""Values as published. They are data to compare with, and no result is taken from them."""

# Chun and Fessler (2017), Table I: PSNR in dB by SNR in dB and method.
TABLE1 = {
    5.0: {"noisy": 11.04, "wiener": 17.81, "tv": 21.28, "cdl": 21.43, "cdl-ace": 21.68},
    10.0: {"noisy": 16.04, "wiener": 22.02, "tv": 23.66, "cdl": 23.96, "cdl-ace": 24.13},
}
REFLECTIVE_GAIN_DB = 0.1  # their footnote 2

# Carrera et al.
WEIGHTING_GAIN_DB = 0.5

# Zhang et al. (2017 and 2018): mean PSNR in dB by method, set and σ.
LITERATURE = {
    "BM3D": {
        "cbsd68": {15: 33.52, 25: 30.71, 50: 27.38},
        "bsd68": {15: 31.07, 25: 28.57, 50: 25.62},
        "set12": {15: 32.37, 25: 29.97, 50: 26.72},
    },
    "FFDNet": {"cbsd68": {15: 33.87, 25: 31.21, 50: 27.96}},
    "DnCNN": {
        "bsd68": {15: 31.73, 25: 29.23, 50: 26.23},
        "set12": {15: 32.86, 25: 30.44, 50: 27.18},
    },
}
