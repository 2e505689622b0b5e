"""What `import` prints."""

from typing import TYPE_CHECKING

from teachuse.cli.summaries import of_design

if TYPE_CHECKING:
    from teachuse.jobs.importing.result import Quantised


def of_import(done: "Quantised") -> str:
    design, options = done.network.design, done.network.design.summary()
    lines = {
        "Model": of_design(design),
        "Numbers": f"{options['weight_bits']}-bit weights, {options['fraction_bits']} of fraction",
    }
    if done.accuracy_lost is not None:
        lines["Accuracy"] = (
            f"{done.accuracy:.2%}, and {done.float_accuracy:.2%} in floating point: "
            f"{100 * done.accuracy_lost:z.2f} points lost"
        )
    if done.error_added is not None:
        lines["RMS error"] = (
            f"{done.error:.5g}, and {done.float_error:.5g} in floating point: "
            f"{done.error_added:.2g} added"
        )
    if done.agreement is not None:
        lines["Agreement"] = f"{done.agreement:.2%} of the rows get the original's answer"
    else:
        lines["Difference"] = f"{done.difference:.2g} RMS from the original's answers"
    lines["Rate"] = f"{options['rate']}, for further teaching"
    if done.board:
        memory = f"{design.costs.sprams} SPRAM(s)" if design.in_spram else "block RAM"
        where = f", with its weights in {memory}" * design.in_ram
        lines["Board"] = f"fits {done.board} by estimate{where}"
    return "\n".join(f"{name:<12}{text}" for name, text in lines.items())
