"""What the pipeline ships: manifest, encoders, calibration curves and vectors."""
