"""Other protocols for asking for a prediction. Each only parses requests and formats replies."""
