"""The Python benchmark that builds on the program `splitter`, whose C sources are also here."""
