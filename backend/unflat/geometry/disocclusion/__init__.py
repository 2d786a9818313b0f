"""What a moving camera uncovers: surfaces continued behind their occluders and past the photo's edge, and inpainted."""
