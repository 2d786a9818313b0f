"""Correcting what was estimated: painted depth and sky, and a clean plate."""
