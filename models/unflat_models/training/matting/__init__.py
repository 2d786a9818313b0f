"""Training the matting network, on cut-outs that are composited over other pictures."""
