"""Soft outlines: how much of each pixel along an outline the nearer surface covers."""
