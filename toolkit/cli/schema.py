"""`toolkit schema`."""

import json


def schema() -> None:
    """Print the JSON Schema of the YAML file, for editors."""
    from pydantic.json_schema import GenerateJsonSchema

    from toolkit.config.model import Config

    print(json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **Config.model_json_schema()}, indent=2))
