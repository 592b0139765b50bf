"""A palette image for each frame, whose values are the objects' ids, as in DAVIS."""

import io
from contextlib import closing

import numpy as np
from PIL import Image

from parttrack.exporting.frame_choice import thinned_frames
from parttrack.exporting.image_sets import AddFile, samples
from parttrack.exporting.job import ExportJob
from parttrack.media.drawing import colour_of

_MAX_ID = 254  # scorers take 255 for pixels to ignore


def write(job: ExportJob, add_file: AddFile) -> None:
    track, frames = job.track, thinned_frames(job)
    shift = job.id_shift("In masks, 0 is the ground")
    if track.ids[-1] + shift > _MAX_ID:
        raise ValueError(
            f"A palette image holds ids up to {_MAX_ID - shift}, but {track.name} has object "
            f"{track.ids[-1]}. Renumber the objects, choose some with --id, or use --format coco."
        )
    colours = [(0, 0, 0), *(colour_of(value - shift) for value in range(1, 256))]
    palette = np.array(colours, np.uint8).tobytes()
    with closing(samples(job, frames, masks=True)) as outlined:
        for sample in outlined:
            values = np.zeros((track.source.height, track.source.width), np.uint8)
            for id, _, _, mask in sample.labels:
                assert mask
                values[mask.window][mask.pixels] = id + shift
            image, file = Image.fromarray(values), io.BytesIO()
            image.putpalette(palette)
            image.save(file, "PNG")
            add_file(f"{sample.name}.png", file.getvalue())
    job.remarks.append(f"Masks: {len(frames):,} images.")
