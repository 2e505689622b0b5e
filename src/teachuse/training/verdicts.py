"""Why the teaching of numbers stopped. Their error seldom reaches 0, so that is no sign."""

from teachuse.nets.recipe import Run, Verdict

STILL_FALLING = 0.97  # the error's last quarter of epochs, against all before it


def numeric_verdict(run: Run, most_epochs: int) -> Verdict:
    epochs, curve = run.epochs, run.curve
    if epochs > 1 and min(curve[1:]) > 1.5 * curve[0] and run.model.saturated:
        return Verdict("epochs", "the error grew until weights saturated; try a smaller --rate")
    if run.stopped == "converged":
        sign = "found every row exact" if run.changed else "changed nothing"
        return Verdict("converged", f"converged: epoch {epochs} {sign}")
    if run.stopped == "cycle":
        return Verdict("epochs", f"settled: epoch {epochs} ended on weights that it had had before")
    if epochs < most_epochs:
        return Verdict("epochs", f"settled: the error had stopped falling by epoch {epochs}")
    if epochs == 1:
        return Verdict("epochs", "after one pass over the rows")
    early = epochs * 3 // 4
    falling = min(curve[early:]) < STILL_FALLING * min(curve[:early])
    advice = "was still falling, so more --epochs would help" if falling else "had levelled off"
    return Verdict("epochs", f"out of epochs: stopped after {epochs}; the error {advice}")
