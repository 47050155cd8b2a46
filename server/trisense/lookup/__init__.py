"""From the text of a variant to its results: notation, then names, then location."""
