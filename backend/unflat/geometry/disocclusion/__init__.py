"""What a moving camera uncovers: surfaces continued behind their occluders and past the frame, and inpainted."""
