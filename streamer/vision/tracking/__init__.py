"""From foreground blobs to named players on the court."""
