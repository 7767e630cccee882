"""The state directory, and the files in it that both the daemon and its clients use."""
