"""Where the court lies in a picture."""
