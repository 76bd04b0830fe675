"""How a take sounds. `mix.render` plays each player's gestures on its source, and adds what is not a note."""
