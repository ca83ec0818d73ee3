"""How to read each public data set. None is in this project: docs/reading.md has the sources."""

import pymc_mallows as pmm

_LISTS = {"unranked": "below"}
_CYCLES = {"allow_cycles": True}
_TASKS = {
    "layout": "scores",
    "transpose": True,
    "higher_is_better": True,
    "item": ["name", "pretrained"],
    "columns": slice("ImageNet 1k", None),
}
FILES = {
    "sushi": ("sushi.csv", {}),
    "Star Wars": ("star_wars.csv", {}),
    "potato": ("potato_visual.csv", {}),
    "identity": ("identity.csv", {"weights": "s_weight"}),
    "APA election": ("preflib/00028-00000001.soi", _LISTS),
    "skating": ("preflib/00006-00000001.toc", {}),
    "beans": ("beans.csv", {}),
    "beach": ("beach_pairs.csv", {}),
    "sounds": ("sounds_pairs.csv", _CYCLES),
    "MaxDiff": ("maxdiff_issues.csv", _CYCLES),
    "LLMFAO": ("llmfao.csv", _CYCLES),
    "Minneapolis": ("minneapolis_2013.csv", _LISTS),
    "NASCAR": ("nascar.csv", {"unranked": "unseen"}),
    "OpenCLIP": ("openclip_results.csv", _TASKS),
    "prostate": ("prostate_lists.csv", _LISTS),
    "cell cycle": ("cell_cycle_lists.csv", _LISTS | {"n_items": 6206}),
}


def read(name, folder):
    file, keywords = FILES[name]
    return pmm.read_rankings(folder / file, **keywords)
