"""The estimators of θ, one module per family. `registry` lists them."""
