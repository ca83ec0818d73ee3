"""The probability that independent normal utilities fall in a weak order."""
