"""What is written. A style gives a `Composition`: new music over a `Harmony`, or a passage of a score."""
