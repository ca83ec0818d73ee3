"""The compiled Markov chain behind the step method."""
