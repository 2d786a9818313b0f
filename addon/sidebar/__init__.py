"""The top of the Unflat tab: which photo is worked on, and the scene's settings."""
