"""What each table shows."""

CAPTIONS = {
    "claims": "The papers' claims. A claim is reproduced if our 95% interval lies wholly in the "
    "accepted range from low to high, not reproduced if it lies wholly outside, and otherwise "
    "inconclusive.",
    "table1": "Table I of Chun and Fessler: mean PSNR in dB over n noise realizations, with the "
    "half-width of its 95% interval. paper_psnr is the published value.",
    "table1_extended": "Table I with variants of ours, on n realizations. Gains are over CDL-ACE "
    "on the same noise. Tuned parameters come from the validation images.",
    "weighting": "Weighted coding after Carrera et al.: mean PSNR in dB over n realizations, and "
    "the paired gain over fixed weights. oracle-k1 is equation (8) as printed, and oracle-early is "
    "the oracle scheme stopped well short of convergence. violation is the worst "
    "error in the optimality conditions, in units of σ.",
    "training": "The trainings: the test of (26) that ended each, its final objective, and the "
    "mean share of a filter's energy that a Gabor function explains.",
    "weighting_tuning": "Every grid point tried for the three weighting schemes.",
    "extended_tuning": "Every grid point tried for the variants of CDL-ACE.",
    "early_stopping": "PSNR in dB of the denoiser (24) where the paper stops it, at its best "
    "iteration, and at its minimiser (found by the fast solver), on one noise realization.",
    "image_sets": "Mean PSNR in dB over whole test sets, one realization an image, with intervals "
    "across images. Gains are over TV. A win rate is the share of images on which the row's method "
    "beats the column's.",
    "variations": "Table I's two dictionary methods with one choice changed at a time. Gains are "
    "over the unchanged method on the same noise, and the margin is CDL-ACE's lead over CDL.",
    "weighting_variations": "Weighted coding with wavelets, with one choice changed at a time and "
    "every scheme tuned again. Gains are over the same variation's fixed weights.",
    "unrolled": "Mean PSNR in dB with unclipped noise and clipped output, all methods on the same "
    "noisy images. Gains are over BM3D as run here.",
    "ablation": "Validation PSNR in dB of small unrolled models after short trainings that differ "
    "in one ingredient. Gains are over the shipped design, with intervals across images.",
    "default_method": "Mean PSNR in dB of each method of cdlace.denoise on the validation images.",
}
