"""The DVC pipeline that turns way files into a calibrated bundle."""
