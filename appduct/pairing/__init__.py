"""Gets a link to an app: finds its URL scheme, and opens the link on a device."""
