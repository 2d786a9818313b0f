"""What the artist picks in a photo: finding its outline, mending it, removing it, and writing it as a picture."""
