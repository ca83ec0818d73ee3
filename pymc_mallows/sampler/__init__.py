"""The Markov chain over one variable of consensus rankings. It knows nothing of PyMC.

A ``Plan`` lists the terms of the log density, and says how each is computed. A ``Driver`` carries
the plan out: for each draw it runs the compiled ``Chain``, and makes the moves that need Python.

============  ==================================================================================
plan.py       The ``Plan``, and ``routes.py`` the choice of a route for incomplete answers
terms/        One ``Term`` for each route. It builds a compiled likelihood from the model's inputs
driver.py     Warm-up and a draw. ``mixture/`` has the terms and the driver of mixtures
chain.py      The state, and the calls of the compiled loop in ``kernels/``
modes/        The search for modes, and the jumps between them
============  ==================================================================================

Two words recur. The variable may hold several consensuses, as for groups or clusters, and each is
a *row*. The chain keeps all the precisions in one vector, in which each has a *slot*.
"""
