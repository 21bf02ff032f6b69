"""From raw runs to the tables of a study."""
