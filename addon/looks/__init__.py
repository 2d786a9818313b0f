"""Unlit, lit or shadow catcher, and colour grades."""
