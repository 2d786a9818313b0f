"""Where networks run, and what keeps them loaded."""
