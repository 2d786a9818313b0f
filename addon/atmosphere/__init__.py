"""The nodes of haze and of dust."""
