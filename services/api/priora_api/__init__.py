"""The gateway: the only service that is exposed to callers."""
