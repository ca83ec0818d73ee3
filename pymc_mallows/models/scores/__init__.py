"""The ready-made Plackett-Luce and Thurstone models."""
