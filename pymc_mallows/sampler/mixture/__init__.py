"""Sampling a mixture: each cluster's consensus and precision, and the weights.

An assessor's *label* names their cluster. The model does not hold the labels, so the sampler may
sum them out or draw them, as suits each move. There are three moves, and a *pass* makes each once.

1. The labelled run (``kernels.labelled``) draws the labels, and runs the chain given them. A
   proposal is then cheap, which many items need.
2. The Newton move (``Target.newton_move``) changes all the weights and precisions at once, with the
   labels summed out. They are strongly correlated when there are many assessors.
3. The unlabelled round (``kernels.unlabelled``) moves each weight, consensus and precision in turn,
   with the labels summed out. It is dear, but a cluster can change its consensus and its members
   together.

==================  =======================================  ==================================
The answers are     In move 1                                In moves 2 and 3
==================  =======================================  ==================================
complete            the labels are drawn once, and held
summed exactly      (it is not made: nothing gets cheaper)   the rankings are summed out too
latent rankings     rankings and labels are resampled in     the rankings are held, and stand in
                    every round, with weights summed out     for the answers
==================  =======================================  ==================================

A small mixture without latent rankings makes only move 3. Jumps between modes, and PyMC's other
steps, sum out both the labels and any latent rankings, so both are drawn afresh after them.

Which cluster is first, second and so on is their *numbering*. It matters only if their priors
differ, and each draw then also offers two clusters each other's place.

================  ==============================================================================
driver.py         Which of the moves make a draw, and the search for modes
term.py           The clusters, and moves 1 and 3. ``complete.py``, ``summed.py`` and
                  ``latent.py`` are its subclasses, one for each row of the table above
weights.py        The weights, sampled or given
target.py         The log posterior, for move 2, the search and the jumps
latent_target.py  The same with latent rankings summed out, for the search and the jumps
================  ==============================================================================
"""
