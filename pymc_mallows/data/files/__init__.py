"""Reading rankings: file -> sheet -> question -> ranks."""
