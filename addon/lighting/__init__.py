"""Light for the artist's own objects that matches the photo's."""
