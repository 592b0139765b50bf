"""Reading, writing, drawing and rendering video."""
