def build_scores(specification, *, counted):
    raise NotImplementedError
