"""What in a picture file is no part of the scene: a border, the other half of a pair, lettering laid over it."""
