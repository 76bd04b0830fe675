"""The types that carry music, and the grid that ties them to frames. Nothing here knows of files or networks."""
