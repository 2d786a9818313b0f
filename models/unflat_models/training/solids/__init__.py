"""What the network that closes objects learns from, and how it is judged."""
