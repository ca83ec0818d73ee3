"""The Markov chain over consensus rankings. It knows nothing of PyMC."""
