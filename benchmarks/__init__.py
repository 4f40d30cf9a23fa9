"""`make bench`: whole-process timings, as ratios within one run."""
