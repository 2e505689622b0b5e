"""The bank's model, against its definition written out sample by sample."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from teachuse.features.signals.bank import Feature, FilterBank
from teachuse.features.signals.candidates import as_candidate, as_feature
from teachuse.features.signals.filters import Band, Taps
from teachuse.interface.fixed import Format


def outputs(row, x):
    if isinstance(row, Taps):
        u = [int(s[row.channel]) + row.sign * int(s[row.other]) for s in x]
        taps = list(enumerate(row.weights))
        return [
            sum(w * u[max(n - k * row.dilation, 0)] for k, w in taps) - row.threshold
            for n in range(len(u))
        ]
    u = [int(s[row.channel]) << 5 for s in x]
    if row.mirrored:
        u = [(u[n] - u[max(n - 1, 0)]) * (-1) ** n for n in range(len(u))]
    (f, f_shift), (q, q_shift), low, band, y = row.tuning, row.damping, u[0], 0, []
    for value in u:
        low += f * band >> f_shift
        band += f * (value - low - (q * band >> q_shift)) >> f_shift
        y.append(band >> 3)
    return y


def code(feature, y, word):
    total = 1 + sum(map(abs, y))
    top = total.bit_length() - 1
    pooled = {"count": sum(v > 0 for v in y), "level": sum(y)}
    value = pooled.get(feature.pool, 16 * top + (total << 4 >> top) % 16)
    return min(max((value << 3 >> feature.shift) - feature.offset, word.low), word.high)


FEATURES = (
    Feature(filter=Taps(channel=1, weights=(1,), threshold=-9), pool="level", shift=14, offset=2),
    Feature(filter=Band.at(0, 0.03, 0.02)),
    Feature(filter=Band.at(0, 0.41, 0.05), offset=100),
    Feature(
        filter=Taps(channel=0, other=1, sign=-1, weights=(2, -1, -1), dilation=3), pool="count"
    ),
    Feature(filter=Taps(channel=0, other=1, sign=-1, weights=(2, -1, -1), dilation=3, threshold=7)),
    Feature(filter=Band.at(1, 0.25, 0.2), shift=4),
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 20), st.integers(1, 25), st.lists(st.integers(0, 70)), st.integers(0, 99))
def test_any_window_and_hop_in_any_batches(window, hop, cuts, seed):
    word = Format(10, signed=True)
    bank = FilterBank(
        channels=2, sample=Format(16, True), window=window, hop=hop, features=FEATURES, code=word
    )
    x = np.random.default_rng(seed).integers(-32768, 32768, (70, 2)) >> seed % 14
    starts, ys = range(0, 71 - window, hop), [outputs(f.filter, x) for f in FEATURES]
    wanted = [
        [code(f, y[start : start + window], word) for f, y in zip(FEATURES, ys, strict=True)]
        for start in starts
    ]
    model, cuts = bank.model(), sorted(cuts)
    parts = [model.run(part) for part in np.split(x, cuts)]
    assert np.concatenate([codes for codes, _ in parts]).tolist() == wanted
    ends = np.concatenate(
        [first + rows for first, (_, rows) in zip([0, *cuts], parts, strict=True)]
    )
    assert ends.tolist() == [start + window - 1 for start in starts]


def test_a_band_answers_its_own_tone_most():
    centres = [0.01, 0.05, 0.12, 0.2, 0.3, 0.38, 0.46]
    features = tuple(Feature(filter=Band.at(0, centre, 0.01)) for centre in centres)
    word = Format(16, True)
    bank = FilterBank(channels=1, sample=word, window=9000, hop=9000, features=features, code=word)
    heard = [
        bank.model().run(
            (5000 + 900 * np.sin(2 * np.pi * c * np.arange(9000))).astype(int)[:, None]
        )
        for c in centres
    ]
    assert np.argmax([codes[0] for codes, _ in heard], axis=0).tolist() == list(range(7))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 12), st.integers(1, 15), st.integers(0, 99))
def test_short_recordings_together_give_what_each_does_alone(window, hop, seed):
    word, random = Format(16, signed=True), np.random.default_rng(seed)
    bank = FilterBank(channels=2, sample=word, window=window, hop=hop, features=FEATURES, code=word)
    recordings = [random.integers(-999, 999, (length, 2)) for length in (30, 30, 30, 1, 12, 12, 41)]
    for x, spans in zip(recordings, bank.spans_of_short(recordings), strict=True):
        assert all(map(np.array_equal, spans, bank.spans([x])))


def test_a_candidate_stands_for_its_feature():
    plain = [Feature(filter=feature.filter, pool=feature.pool) for feature in FEATURES]
    assert [as_feature(as_candidate(feature)) for feature in plain] == plain
