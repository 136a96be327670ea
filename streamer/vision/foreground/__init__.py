"""From a picture to the cells that differ from its background."""
