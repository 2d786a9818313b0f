"""Training the outline network, on cut-outs that are composited over other pictures."""
