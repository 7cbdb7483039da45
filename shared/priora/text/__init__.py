"""Text that comes in as a value, and text that goes out in a message."""
