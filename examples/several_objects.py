"""Follow objects in your own loop, adding and removing them on the way."""

import parttrack
from parttrack.synthetic import Scene, glide

# In place of a camera: two tiles that cross the picture.
red, blue = (
    glide((20, 30, 48, 40), (140, 50, 48, 40), 60),
    glide((250, 160, 48, 40), (130, 150, 48, 40), 60),
)
frames = Scene([red, blue])

with parttrack.MultiTracker() as objects:
    for number, frame in enumerate(frames):
        results = objects.update(frame)
        if number == 0:
            objects.add("red", frame, red[0])
        if number == 20:
            objects.add("blue", frame, blue[20])
        if number == 45:
            objects.remove("red")
        print(
            number, {name: round(result.box.x) for name, result in results.items() if result.found}
        )
