"""Finding the floor, walls and ceiling of a room or a street."""
