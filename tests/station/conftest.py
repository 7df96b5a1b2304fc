from station.pages import page  # noqa: F401
