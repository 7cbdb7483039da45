"""What the three services share: logs, metrics, a web application, its server, and the broker."""
