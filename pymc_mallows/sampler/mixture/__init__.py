"""Sampling a mixture: each cluster's consensus and precision, and the weights.

An assessor's *label* names their cluster. The model does not hold the labels, so the sampler may
sum them out or draw them, as suits each move. A *pass* makes three kinds of move in turn:

1. It draws the labels, and runs the chain with them held (``kernels.labelled``). A proposal is then
   cheap, which many items need.
2. It moves all the weights and precisions at once, with the labels summed out
   (``Target.newton_move``). They are strongly correlated when there are many assessors.
3. It runs the chain with the labels summed out (``kernels.unlabelled``). This is dear, but lets a
   cluster change its consensus and its members together.

A small mixture needs only the third. So does one whose incomplete answers are summed exactly,
which has no cheap form with held labels.

==============  ================================================================================
driver.py       Which of those moves make a draw, and the search for modes
term.py         The clusters, and moves 1 and 3. ``complete.py``, ``summed.py`` and ``latent.py``
                are its three subclasses, one for each form that the answers take
weights.py      The weights, sampled or given
target.py       The log posterior, for move 2, the search and the jumps between modes
==============  ================================================================================
"""
