"""What sharpens a coarse estimate, whatever its source."""
