"""The daemon: Twisted services around the rules in `appduct.core`."""
