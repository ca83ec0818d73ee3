"""Finding a posterior's modes in warm-up, and moving between them afterwards.

Every driver calls ``finding.find_modes`` once for each chain, with a ``Target`` that describes its
posterior. A ``Schedule`` then makes the jumps that this returns.
"""
