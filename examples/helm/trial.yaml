# Admits every write, and warns of those that it would deny.
policy:
  mode: warn
