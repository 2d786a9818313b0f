"""Building a result of the backend into a photo's objects, and again when a setting changes."""
