"""Training the Fill's network, on pictures that cut-outs, poles, lattices and their own edges hide a part of."""
