"""Materials, textures and vertex colours as other programs can read them."""
