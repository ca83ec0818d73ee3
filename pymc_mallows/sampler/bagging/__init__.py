"""The bagged posterior: the average of the posteriors given resampled assessors.

A *bag* is one resample. It changes the multiplicity of each distinct answer, and leaves their total
and the prior as they are. A chain that has drawn from the posterior goes on to make its bags.

==============  ================================================================================
bags.py         A chain's bags, and how it settles in each
resampling.py   A bag's multiplicities, or its mean ranks
starts.py       Where the chain starts in a bag, which may favour another mode
==============  ================================================================================
"""
