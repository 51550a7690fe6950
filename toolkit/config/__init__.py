"""From YAML to a validated, frozen `Config`, with the line of each mistake.

`load.load_config` takes a file or a mapping, and returns a `model.Config` with the `document.Document` that knows its
lines. `schema.config_schema` gives the same model as a JSON Schema.
"""
