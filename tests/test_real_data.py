"""Public data sets, from the folder that TEACHUSE_DATA names."""

import teachuse


def test_banknotes_from_table_to_bitstream(real_data, tmp_path):
    data = real_data / "tables" / "data_banknote_authentication.txt"
    training = teachuse.train(data, kind="perceptron")
    assert min(training.train.accuracy, training.validation.accuracy) >= 0.98
    assert teachuse.verify(training.network, on="compiled", data=data).ok
    assert teachuse.build(training.network, tmp_path, board="icebreaker").netlist_check.ok


def test_a_against_b(real_data, csv):
    def a_and_b(name):
        lines = (real_data / "tables" / name).read_text("utf-8-sig").split()
        rows = [line.split(",") for line in lines]
        return csv(
            [[*r[:63], "A" if r[63] == "1" else "B"] for r in rows if "1" in r[63:65]], name=name
        )

    clean, noisy = a_and_b("caracteres-limpo.csv"), a_and_b("caracteres-ruido.csv")
    for kind in ("perceptron", "tlu", "tan"):
        training = teachuse.train(clean, kind=kind, test=noisy)
        assert (training.train.accuracy, training.test.accuracy) == (1, 1)
        assert teachuse.verify(training.network, on="compiled", data=noisy).ok
