"""The floor, walls and ceiling of a room or a street: finding them, holding depth to them, and their shell."""
