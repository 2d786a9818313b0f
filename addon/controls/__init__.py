"""What every feature's operators and panels are built on."""
