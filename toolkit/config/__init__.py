"""From YAML to a validated, frozen `Config`, with the line of each mistake."""
