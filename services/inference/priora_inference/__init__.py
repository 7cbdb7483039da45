"""The inference service: stateless queries of immutable versions. Only the gateway calls it."""
