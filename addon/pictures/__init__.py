"""A photo's picture, and all that is made from it."""
