"""Published sequences that use only some of the images in their folder."""

# Images counted from 0. Tiger1 is cut as in OTB's published results.
OTB_RANGES = {
    "david": range(299, 770),
    "diving": range(215),
    "football1": range(74),
    "freeman3": range(460),
    "freeman4": range(283),
    "tiger1": range(5, 354),
}

# The first and last image, counted from 1, of the sequences called FOLDER_1, FOLDER_2 and so on.
_UAV_PARTS = {
    "bird1": ((1, 253), (775, 1477), (1573, 2437)),
    "car1": ((1, 751), (751, 1627), (1627, 2629)),
    "car6": ((1, 487), (487, 1807), (1807, 2953), (2953, 3925), (3925, 4861)),
    "car8": ((1, 1357), (1357, 2575)),
    "car16": ((1, 415), (415, 1993)),
    "group1": ((1, 1333), (1333, 2515), (2515, 3925), (3925, 4873)),
    "group2": ((1, 907), (907, 1771), (1771, 2683)),
    "group3": ((1, 1567), (1567, 2827), (2827, 4369), (4369, 5527)),
    "person2": ((1, 1189), (1189, 2623)),
    "person4": ((1, 1501), (1501, 2743)),
    "person5": ((1, 877), (877, 2101)),
    "person7": ((1, 1249), (1249, 2065)),
    "person8": ((1, 1075), (1075, 1525)),
    "person12": ((1, 601), (601, 1621)),
    "person14": ((1, 847), (847, 1813), (1813, 2923)),
    "person17": ((1, 1501), (1501, 2347)),
    "person19": ((1, 1243), (1243, 2791), (2791, 4357)),
    "truck4": ((1, 577), (577, 1261)),
    "uav1": ((1, 1555), (1555, 2377), (2473, 3469)),
}


def uav_range(name: str, release: str) -> range | None:
    """The images of a UAV123 sequence that shares its folder, counted from 0; else None."""
    folder, _, number = name.rpartition("_")
    parts = {str(place): part for place, part in enumerate(_UAV_PARTS.get(folder, ()), 1)}
    if number not in parts:
        return None
    first, last = parts[number]
    step = 3 if release.endswith("10fps") else 1
    return range((first - 1) // step, (last - 1) // step + 1)
