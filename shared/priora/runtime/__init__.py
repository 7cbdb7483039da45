"""What a running service needs: settings, logs, metrics, its server, and the broker."""
