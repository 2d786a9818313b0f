"""Rendering shots to video files, from a button or the command line."""
