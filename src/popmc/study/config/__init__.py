"""From a YAML config to validated specifications."""
