"""The keys of a dataset entry in the YAML file."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class DataSource(BaseModel):
    """Where a dataset comes from and how to read it."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    use: str | None = Field(None, description="A registered dataset; see `toolkit list`.")
    path: str | None = Field(None, description="A data file or folder, relative to the YAML file.")
    params: dict[str, Any] = Field(
        {}, description="Arguments of a registered dataset, or of a plugin's reader."
    )
