"""The estimators among which the default method chooses, one locus at a time."""
