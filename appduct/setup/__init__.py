"""What `appduct init` does to a project. `plan` lists the changes, and `applying` makes them."""
