"""Flask code that every feature shares."""
