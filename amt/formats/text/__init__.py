"""What the readers of text files share: cells, headers and units."""
