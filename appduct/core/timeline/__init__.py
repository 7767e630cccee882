"""One read of sessions' calls, events, logs, relaunches and gaps, in the order in which they happened."""
