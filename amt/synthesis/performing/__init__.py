"""How it is played, and on what. `take.perform` turns a `Composition` into a `Take`, and `labels` reads that."""
