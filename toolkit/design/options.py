"""A mapping in the YAML file, as a frozen and validated object."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, PlainValidator, model_validator

from toolkit.errors import InputError, suggest


class Options(BaseModel):
    """Each annotated attribute of a subclass is a key, and any other key is refused with a likely fix."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, content: Any) -> Any:
        if isinstance(content, dict) and cls.model_config["extra"] == "forbid":
            for key in content:
                if key not in cls.model_fields:
                    raise unknown_key(key, list(cls.model_fields))
        return content


def unknown_key(key: Any, known: list[str]) -> InputError:
    hint = "Put a space after the colon." if ":" in str(key) else suggest(key, known)
    return InputError(f"there is no key named '{key}'. {hint}", (key,))


def _size(value: Any) -> int | float:
    if (type(value) is int and value >= 1) or (type(value) is float and 0 < value <= 1):
        return value
    raise InputError(f"expected a count such as 20, or a share such as 0.3, not {value!r}.")


def _partial_size(value: int | float) -> int | float:
    if type(value) is float and value == 1:
        raise InputError("a share must be below 1.0 here. Write 1 for a count of one.")
    return value


Size = Annotated[int | float, PlainValidator(_size, json_schema_input_type=int | float)]
"""An integer is a count, and a float is a share."""
PartialSize = Annotated[Size, AfterValidator(_partial_size)]
"""A count, or a share below 1."""
