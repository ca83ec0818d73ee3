"""Whether a fitted model describes its data: a posterior predictive check.

``replicates`` repeats the survey under the model. ``first_places``, ``pairwise_wins``, ``spread``
and ``common_answers`` each compare the real survey with the repeats, and give one of ``gaps``.
``findings`` gathers those, and ``result`` shows them. ``check`` has the two ways in.
"""
