# They need Node, Chromium or minutes, so they run only when they are named.
collect_ignore = ["node", "setups"]
