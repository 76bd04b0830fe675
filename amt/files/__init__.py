"""Finding, naming, fetching and safely writing files, whatever they hold."""
