"""What stands in a scene, from clutter to buildings."""
