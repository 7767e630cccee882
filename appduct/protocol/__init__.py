"""The shapes and rules of the Appduct v2 protocol, with no I/O."""
