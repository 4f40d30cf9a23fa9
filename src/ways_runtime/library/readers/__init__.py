"""The formats of guidance. `library/reader.py` says what a reader must do."""
