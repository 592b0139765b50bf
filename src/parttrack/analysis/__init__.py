"""What a track's rows say: where objects are outside the picture, and where to look next."""
