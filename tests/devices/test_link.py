"""The link under abuse, against the simulated RTL of a board."""

from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
from linked import BLANK, DESIGN, STORED

import teachuse
from teachuse.checking.compare import Comparison
from teachuse.devices.board import serial
from teachuse.devices.board.rtl import chip_of, connect
from teachuse.devices.board.virtual import VirtualBoard, VirtualLine
from teachuse.errors import BoardError
from teachuse.fpga.boards import BOARDS
from teachuse.interface.protocol import Op, Shape, Slots, frame
from teachuse.interface.state import same_state
from teachuse.interface.stimulus import random_samples, random_state

# With so wide a dead zone every teach counts, so one that is lost or repeated must show.


class FaultyLine(VirtualLine):
    """Corrupts, loses or repeats about one byte in `every`, each way; sometimes a run of them."""

    def __init__(self, board, every, seed=0):
        super().__init__(board)
        self.random, self.every, self.faults = np.random.default_rng(seed), every, 0

    def spoil(self, data):
        spoiled = bytearray(data)
        for at in np.flatnonzero(self.random.random(len(data)) < 1 / self.every)[::-1]:
            run = slice(at, at + self.random.choice([1, 1, 1, 2, 9, 300]))
            flipped = bytes(byte ^ int(self.random.integers(1, 256)) for byte in spoiled[run])
            spoiled[run] = [flipped, b"", spoiled[run] * 2][self.random.integers(3)]
            self.faults += 1
        return bytes(spoiled)

    def write(self, data):
        super().write(self.spoil(data))

    def read(self, deadline):
        return self.spoil(super().read(deadline))


@pytest.fixture(scope="module")
def chip():
    return chip_of(DESIGN)


def test_a_thousand_line_faults_leave_no_wrong_state(chip, monkeypatch):
    monkeypatch.setattr("teachuse.devices.board.session.LATENCY", 0.001)  # only to wait less
    line = FaultyLine(VirtualBoard(chip), every=900)
    with connect(DESIGN, line) as board:
        both = Comparison(board, DESIGN, BLANK)
        while line.faults < 1_000:
            both.stream(both.samples(300, teach=0.9), "faults")
            if both.random.random() < 0.2:
                both.load(random_state(both.random, DESIGN.layout, extreme=0))
        assert both.result.ok
        assert board.session.retries > 300


def test_a_frame_sent_twice_teaches_once(chip):
    class Stutter(VirtualLine):
        def write(self, data):
            super().write(data * 2)

    with connect(DESIGN, Stutter(VirtualBoard(chip))) as board:
        both = Comparison(board, DESIGN, BLANK)
        both.stream(both.samples(9, teach=1), "twice")
    assert both.result.ok


@pytest.mark.parametrize("zeros", range(3, 9))
def test_a_line_held_low_is_no_frame(chip, zeros):
    board = VirtualBoard(chip)
    device = connect(DESIGN, board)
    board.send(bytes(zeros))
    assert same_state(device.read_state(), BLANK)


def test_a_hopeless_line_stops_with_the_cause(chip, monkeypatch):
    monkeypatch.setattr("teachuse.devices.board.session.LATENCY", 0.001)
    line = FaultyLine(VirtualBoard(chip), every=1e9)
    with connect(DESIGN, line) as board, pytest.raises(BoardError, match="too noisy"):
        line.every = 3
        board.run(random_samples(np.random.default_rng(0), DESIGN.terminal, 99))


RATES = {(round(b.clock_mhz * 1e6), b.baud_at(round(b.clock_mhz * 1e6))) for b in BOARDS.values()}


@pytest.mark.parametrize(("clock_hz", "baud"), sorted(RATES))
def test_a_baud_rate_two_percent_off_loses_nothing(clock_hz, baud):
    chip = chip_of(DESIGN, clock_hz=clock_hz, baud=baud)
    for error in (-0.02, 0.02):
        with connect(DESIGN, VirtualBoard(chip, baud_error=error)) as board:
            both = Comparison(board, DESIGN, BLANK)
            both.stream(both.samples(200), "off rate")
            assert board.session.retries == 0


def test_a_board_built_for_another_design_is_refused(chip):
    with pytest.raises(BoardError, match=f"built for design {DESIGN.identity}"):
        connect(DESIGN.but(rate=2), VirtualBoard(chip))
    assert connect(DESIGN.but(lanes=1), VirtualBoard(chip)).terminal.lanes == 4


@pytest.mark.parametrize("cut", [1, 2, 5, 40, 300])
def test_after_an_interruption_the_next_command_works(chip, cut):
    class Interrupted(VirtualLine):
        def write(self, data):
            super().write(data[:cut] if len(data) > 20 else data)
            if len(data) > 20:
                raise KeyboardInterrupt

    board = VirtualBoard(chip)
    samples = random_samples(np.random.default_rng(0), DESIGN.terminal, 99, teach=1)
    with pytest.raises(KeyboardInterrupt):
        connect(DESIGN, Interrupted(board)).run(samples)
    with connect(DESIGN, board) as again:
        held, model = again.read_state(), DESIGN.model()
        for row in range(len(samples)):  # it learned some first rows, and nothing else
            if same_state(model.state, held):
                break
            model.run(samples[row : row + 1])
        both = Comparison(again, DESIGN, model.state)
        both.stream(both.samples(30), "afterwards")


def test_a_board_that_restarts_is_not_taught_as_if_it_had_not(chip, monkeypatch):
    monkeypatch.setattr("teachuse.devices.board.session.LATENCY", 0.001)
    line = VirtualLine(VirtualBoard(chip))
    with connect(DESIGN, line) as board:
        board.teach([[1] * 12], [1])
        line.board = VirtualBoard(chip)
        with pytest.raises(BoardError, match="lost power"):
            board.teach([[1] * 12], [1])
        assert same_state(board.read_state(), BLANK)


def test_a_slow_core_never_overruns_the_board():
    design = teachuse.design("tan", inputs=8, capacity=200, lanes=1)
    with connect(design, VirtualBoard(chip_of(design))) as board:
        both = Comparison(board, design, design.layout.blank())
        both.stream(both.samples(1_500), "slow")
        assert board.session.retries == 0


def test_the_line_stays_busy_with_images_despite_latency():
    shape = {"tables": 32, "tuple_bits": 2, "places": range(36)}
    design = teachuse.design("ntuple", inputs=784, input_bits=2, classes=10, margin=5_000, **shape)
    chip = chip_of(design, clock_hz=48_000_000, baud=12_000_000)
    line = VirtualLine(VirtualBoard(chip), latency=0.016)
    with connect(design, line) as board:
        start = line.now()
        board.run(random_samples(np.random.default_rng(0), design.terminal, 2_000))
        assert 2_000 * 196 * 10 / chip.baud / (line.now() - start) > 0.9


def test_buttons_answer_until_a_host_greets():
    network = teachuse.new("perceptron", weights=[[2, 3, -4]])
    board = VirtualBoard(chip_of(network.design, network.state, buttons=3))
    lit = []
    for buttons in range(4):
        board.press(buttons)
        board.run(100)
        lit.append(board.answer_led)
    assert lit == [False, False, False, True]
    assert connect(network.design, board).use([[0, 1]]).net[0, 0] == -1


@pytest.fixture(scope="module", params=STORED)
def stored(request):
    design = STORED[request.param]
    states = [random_state(np.random.default_rng(n), design.layout, extreme=0) for n in range(4)]
    slots = Slots.of(Shape(design.terminal, design.layout), 4_096, design.identity, states[0])
    chip = chip_of(design, states[0], slots=slots)

    def boot(flash):
        with connect(design, VirtualBoard(chip, flash)) as board:
            assert board.session.line.board.flash_misuses == 0
            held = board.read_state()
        return next((n for n, state in enumerate(states) if same_state(state, held)), None)

    def cuts(flash, state, stride):
        """Asks for a save. Yields what a power cut would leave in flash, every so many cycles."""
        with connect(design, VirtualBoard(chip, flash)) as board:
            board.write_state(states[state])
            board.session.line.write(frame(board.session._next_number(), Op.SAVE))
            heard = b""
            for _ in range(0, 10**7, stride):
                yield bytearray(flash)
                if len(heard) > 3:
                    return
                heard += board.session.line.board.run(stride)

    return SimpleNamespace(
        design=design, chip=chip, slots=slots, states=states, boot=boot, cuts=cuts
    )


def test_it_boots_from_flash_and_saves_to_it(stored):
    flash = bytearray(stored.slots.image(b"", stored.states[1]))
    assert stored.boot(flash) == 1
    with connect(stored.design, VirtualBoard(stored.chip, flash)) as board:
        board.write_state(stored.states[2])
        board.save()
    assert stored.boot(flash) == 2
    flash[stored.slots.base + 5] ^= 1
    assert stored.boot(flash) == 2  # from the second slot


def test_a_falling_rate_goes_on_from_flash_as_the_model_does():
    shape = {"inputs": 8, "input_bits": 2, "classes": 3, "tables": 16, "weight_bits": 4}
    rule = {"margin": 30, "dice_bits": 5, "halvings": 3, "steady_bits": 5}
    design = teachuse.design("ntuple", memory="spram", **shape, **rule)
    blank, model, random = design.layout.blank(), design.model(), np.random.default_rng(0)
    slots = Slots.of(Shape(design.terminal, design.layout), 4_096, design.identity, blank)
    chip, flash, counts = chip_of(design, slots=slots), bytearray(slots.image(b"", blank)), []
    for _ in range(5):  # with a power cut after each
        x, labels = random.integers(4, size=(45, 8)), random.integers(3, size=45)
        forgetful = design.model(model.state | {"corrections": blank["corrections"]})
        forgetful.teach(x, labels)
        with connect(design, VirtualBoard(chip, flash)) as board:
            assert (board.teach(x, labels).net == model.teach(x, labels).net).all()
            assert same_state(board.read_state(), model.state)
            board.save()
        # A count that was lost with the power would show in the weights.
        assert (forgetful.state["weights"] != model.state["weights"]).any() == bool(counts)
        counts.append(int(model.state["corrections"][0] @ [1, 16]))
    assert 32 < counts[0] < 64 < counts[1] < 128 == counts[-2]  # each rate has been booted into


def test_with_no_good_slot_it_keeps_its_power_up_state(stored):
    other_build = Slots(stored.slots.shape, 4_096, stored.slots.seed ^ 1)
    for flash in (other_build.image(b"", stored.states[1]), bytes(stored.slots.end), b""):
        with connect(stored.design, VirtualBoard(stored.chip, bytearray(flash))) as board:
            wanted = stored.design.layout.blank() if stored.design.in_spram else stored.states[0]
            assert same_state(board.read_state(), wanted)
    with connect(stored.design, VirtualBoard(stored.chip)) as board:
        with pytest.raises(BoardError, match="did not keep"):
            board.save()


@pytest.mark.parametrize("level", [False, True])
def test_it_boots_however_late_the_flash_gets_its_pins(stored, level):
    # In the first wake command, the rest, the first question for its ID, and many tries later.
    for cycles in (20, 5_000, *range(8_230, 8_360, 25), 150_000):
        virtual = VirtualBoard(stored.chip, bytearray(stored.slots.image(b"", stored.states[1])))
        virtual.withhold_flash(cycles, level=level)
        with connect(stored.design, virtual) as board:
            assert board.session.line.board.cycles < cycles + 400_000  # it stops once answered
            assert same_state(board.read_state(), stored.states[1])


def test_a_write_protected_flash_is_no_success(stored):
    virtual = VirtualBoard(stored.chip, bytearray(stored.slots.image(b"", stored.states[1])))
    with connect(stored.design, virtual) as board:
        board.save()  # now both slots would pass their check
        virtual.protect_flash()
        board.write_state(stored.states[2])
        with pytest.raises(BoardError, match="did not keep"):
            board.save()


def test_a_power_cut_at_any_stage_of_a_save_leaves_the_old_state_or_the_new(stored):
    image, outcomes = stored.slots.image(b"", stored.states[1]), []
    # Finer than any one erase of the flash model, for the small state; coarser for the large.
    stride = 1_500 if stored.slots.pages < 4 else 27_011
    for step, flash in enumerate(stored.cuts(bytearray(image), 2, stride)):
        outcomes.append(stored.boot(flash))
        # A second cut must not destroy the one good slot that the first has left.
        _, flash = islice(stored.cuts(flash, 3, (step * 7 % 10 + 1) * stride), 2)
        assert stored.boot(flash) in (outcomes[-1], 3)
    assert outcomes == sorted(outcomes)
    assert (outcomes[0], outcomes[-1]) == (1, 2)
    assert len(outcomes) > 20


def port(device, location=None, serial_number=None, ids=(0x0403, 0x6010)):
    return SimpleNamespace(
        device=device, location=location, serial_number=serial_number, vid=ids[0], pid=ids[1]
    )


@pytest.mark.parametrize(
    ("ports", "wanted"),
    [
        ([port("/dev/ttyUSB0", "1-2:1.0"), port("/dev/ttyUSB1", "1-2:1.1")], "/dev/ttyUSB1"),
        (
            [port("/dev/ttyUSB0", "1-2:1.1"), port("/dev/ttyACM0", "1-3:1.0", ids=(0x2341, 0x43))],
            "/dev/ttyUSB0",
        ),
        (
            [port("/dev/cu.usbserial-ib1", "20-1"), port("/dev/cu.usbserial-ib0", "20-1")],
            "/dev/cu.usbserial-ib1",
        ),
        ([port("COM7", None, "IB123B"), port("COM8", None, "IB123A")], "COM7"),
    ],
)
def test_the_second_port_of_an_ft2232_is_found(monkeypatch, ports, wanted):
    monkeypatch.setattr(serial.list_ports, "comports", lambda: ports)
    assert serial.board_ports() == [wanted]


@pytest.mark.parametrize(
    ("system", "words"), [("linux", "ftdi_sio"), ("darwin", "macOS"), ("win32", "VCP")]
)
def test_no_port_is_explained_for_each_system(monkeypatch, system, words):
    monkeypatch.setattr(serial.list_ports, "comports", list)
    monkeypatch.setattr("teachuse.devices.board.advice.sys", SimpleNamespace(platform=system))
    with pytest.raises(BoardError, match=words):
        teachuse.open_device("serial", DESIGN)
    assert words in teachuse.doctor()[-1].detail
