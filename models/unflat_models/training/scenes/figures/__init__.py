"""People and animals for the training scenes: bodies, clothes, hair and fur, and the portraits taken of them."""
