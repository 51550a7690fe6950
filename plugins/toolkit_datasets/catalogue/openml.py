"""Any OpenML dataset, read as its ARFF file would be, with the target and the ids that OpenML declares."""

import json
from dataclasses import replace

from toolkit import InputError, Table
from toolkit_datasets.catalogue.files import download
from toolkit_datasets.readers.arff import read_arff

DESCRIPTION_URL = "https://www.openml.org/api/v1/json/data/{}"


def openml(id: int) -> Table:
    if type(id) is not int or id < 1:
        raise InputError(f"`id` is the number in the dataset's OpenML address, not {id!r}.", ("params", "id"))
    path = download(f"openml/{id}.json", DESCRIPTION_URL.format(id), None)
    try:
        about = json.loads(path.read_bytes())["data_set_description"]
    except (ValueError, KeyError):
        raise InputError(
            f"{path} does not describe an OpenML dataset. Delete it to download it again."
        ) from None
    table = read_arff(download(f"openml/{id}.arff", about["url"], f"md5:{about['md5_checksum']}"))

    def positions(key: str) -> list[int]:
        value = about.get(key) or []
        names = {
            name.strip("\" '")
            for each in ([value] if isinstance(value, str) else value)
            for name in each.split(",")
        }
        return [position for position, name in enumerate(table.names) if name in names]

    targets = positions("default_target_attribute")
    status = about.get("status", "active")
    return replace(
        table,
        target=targets[0] if len(targets) == 1 else None,
        usual_target=None,
        ignored=[*positions("row_id_attribute"), *positions("ignore_attribute"), *targets],
        notes=() if status == "active" else (f"OpenML marks this version as {status}.",),
    )
