"""The random ops.

A log density that needs the attributes of its op is registered here, beside the op. The others
are ``logp`` methods of the public classes, as in PyMC.
"""
