"""The Mallows family: its distances, the extended law, and sums over incomplete answers."""
