"""The kinds of scene. Each builder fills a `Scene` and returns its `Setting`."""
