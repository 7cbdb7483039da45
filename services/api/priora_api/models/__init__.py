"""Published versions: their descriptions, aliases, graphs and network files."""
