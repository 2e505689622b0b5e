"""The pages' controls, by which their messages name options."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from teachuse.errors import as_flag


class Settings(BaseModel):
    """The controls of Your data, under the names of `train`'s options. None names a file."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    header: bool | None = Field(None, title="First row")
    sheet: str | None = Field(None, title="Sheet")
    skip_broken: bool | None = Field(None, title="Skip broken lines")
    target: int | Literal["none"] | None = Field(None, title="Target")  # a position, from 1
    board: str = Field("icebreaker", title="Board")
    kind: str | None = Field(None, title="Kind")
    prefer: Literal["speed", "size"] | None = Field(None, title="Prefer")
    on: str = Field("model", title="Runs on")
    window: str | None = Field(None, title="Window")
    hop: str | None = Field(None, title="Hop")
    sample_rate: float | None = Field(None, title="Sample rate")
    counts_per_unit: str | None = Field(None, title="Counts per unit")
    events: bool | None = Field(None, title="Events")
    novelty: bool | None = Field(None, title="Normal data only")
    normal: str | None = Field(None, title="Normal label")
    false_alarms: float | None = Field(None, title="False alarms")
    ignore: str | None = Field(None, title="Leave out")
    keep: str | None = Field(None, title="Keep")
    group: str | None = Field(None, title="Group column")
    time: str | None = Field(None, title="Time column")
    classes: int | None = Field(None, title="Classes")
    spare_classes: int | None = Field(None, title="Spare classes")
    reject: float | None = Field(None, title="Reject")
    target_bits: int | None = Field(None, title="Target bits")
    input_bits: int | None = Field(None, title="Input bits")
    weight_bits: int | None = Field(None, title="Weight bits")
    rate: str | None = Field(None, title="Rate")
    epochs: int | None = Field(None, title="Epochs")
    max_bytes: int | None = Field(None, title="Most bytes")
    capacity: int | None = Field(None, title="Capacity")
    clusters: int | None = Field(None, title="Clusters")
    vigilance: float | None = Field(None, title="Vigilance")
    image: str | None = Field(None, title="Image size")


ELSEWHERE = "(on the command line)"
OF_DATA = {name: field.title for name, field in Settings.model_fields.items()}
CONTROLS = {
    name: OF_DATA[name] for name in ("target", "board", "kind", "on", "rate", "weight_bits")
}
CONTROLS["theta"] = "θ"


def as_control(name: str, value: str, titles: dict[str, str | None] = CONTROLS) -> str:
    if name not in titles:
        return f"`{as_flag(name, value)}` {ELSEWHERE}"
    return f"“{titles[name]}” {value}".rstrip()


def as_data_control(name: str, value: str) -> str:
    from teachuse.fpga.boards import BOARDS  # slow to load, and reading a file needs no board

    value = BOARDS[value].title if name == "board" and value in BOARDS else value
    return as_control("header" if name == "no_header" else name, value, OF_DATA)
