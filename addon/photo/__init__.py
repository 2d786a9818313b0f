"""What a photo is in a .blend: its settings, its parts and their materials, and where it stands."""
