// A virtual board: a compiled design, with a UART bridge, an SPI flash and a player on its pins.
#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "pins.h"

namespace {

// After the Winbond W25Q128JV data sheet. A program or erase takes effect evenly over its busy
// time, so that a power cut leaves it half done.
struct Flash {
  uint8_t *bytes;  // owned by the caller, so that they outlive the board
  uint64_t size;
  uint64_t wake_cycles, program_cycles, erase_cycles;

  bool asleep = true;  // an iCE40 leaves it in deep power-down after loading itself
  bool write_protected = false, enabled = false, selected = false, clock = false, out = true;
  bool resting_level = true;  // of its output's line, while nothing drives that
  uint64_t deaf_until = 0;    // the FPGA's configuration logic has the pins until then
  uint64_t awake_at = 0, bits = 0, busy_from = 0, busy_until = 0, applied = 0, misuses = 0;
  uint32_t address = 0, job_address = 0, job_size = 0;
  uint8_t command = 0, shift = 0, job = 0, page[256];

  uint8_t &at(uint64_t place) { return bytes[place % size]; }

  void work(uint64_t now) {
    const uint64_t due = now >= busy_until ? job_size : job_size * (now - busy_from) / (busy_until - busy_from);
    for (; applied < due; applied++) {
      const uint32_t offset = applied * 167 % job_size;  // in no tidy order
      if (job == 0x20) at(job_address + offset) = 0xff;
      else at(job_address + offset) &= page[offset];
    }
    if (now >= busy_until) job = 0, enabled = false;
  }

  void begin_job(uint64_t now, uint32_t extent, uint64_t cycles) {
    if (write_protected) return;
    job = command, job_size = extent, job_address = address & ~(extent - 1);
    applied = 0, busy_from = now, busy_until = now + cycles;
  }

  void end_command(uint64_t now) {
    if (!command || bits % 8) return;
    if (command == 0xab && asleep) asleep = false, awake_at = now + wake_cycles;
    if (command == 0xb9 && bits == 8) asleep = true;
    if (command == 0x06 && bits == 8) enabled = true;
    if (command == 0x20 && bits == 32 && enabled) begin_job(now, 4096, erase_cycles);
    if (command == 0x02 && bits > 32 && enabled) begin_job(now, 256, program_cycles);
  }

  void take_byte(uint64_t now) {
    const uint64_t count = bits / 8;
    if (count == 1) {
      const bool heard = asleep ? shift == 0xab : now >= awake_at && (!job || shift == 0x05);
      misuses += !heard;
      command = heard ? shift : 0;
      if (command == 0x02) std::memset(page, 0xff, sizeof page);
    } else if (count <= 4) {
      address = (address << 8 | shift) & 0xffffff;
    } else if (command == 0x02) {
      page[(address + count - 5) % 256] = shift;  // it wraps within the page
    }
  }

  bool pins(uint64_t now, bool select, bool new_clock, bool in) {
    if (now < deaf_until) return resting_level;
    if (job) work(now);
    if (select != selected) {
      if (!select) end_command(now);
      selected = select, bits = 0, command = 0, out = resting_level;
    } else if (select && new_clock && !clock) {
      shift = shift << 1 | in;
      if (++bits % 8 == 0) take_byte(now);
    } else if (select && clock && !new_clock) {
      const uint8_t status = (job ? 1 : 0) | enabled << 1;
      if (command == 0x05) out = status >> (7 - bits % 8) & 1;
      if (command == 0x9f && bits < 32) out = 0xef4018 >> (31 - bits) & 1;
      if (command == 0x03 && bits >= 32) out = at(address + bits / 8 - 4) >> (7 - bits % 8) & 1;
    }
    clock = new_clock;
    return out;
  }
};

// Offers samples to a sensor's stand-in, and repeats the last when it has no more. It logs each
// change of the harness's outputs, with the number of samples taken until then.
struct Player {
  Pin sample;
  const uint32_t *taking, *outputs;
  std::deque<uint32_t> waiting;  // the first is on offer
  std::vector<uint64_t> log;
  uint64_t taken = 0;
  uint32_t shown = 0;

  bool watch() {
    if (*outputs != shown) log.push_back(taken), log.push_back(shown = *outputs);
    return *taking;
  }

  void offer() {
    if (!waiting.empty()) std::copy_n(waiting.begin(), sample.chunks(), sample.next);
  }

  void advance() {
    taken++;
    if (!waiting.empty()) waiting.erase(waiting.begin(), waiting.begin() + sample.chunks());
    offer();
  }
};

struct Board {
  cxxrtl_design::p_core chip;
  uint32_t *clk, *rx, *cipo, *buttons;
  const uint32_t *tx, *select, *clock, *copi;
  bool one_pass;
  Flash flash;
  Player player;
  uint64_t cycle = 0;

  double bit_cycles;  // of the host's UART
  std::string to_send, received;
  size_t sent = 0;
  double send_start = -1, receive_start = -1;
  int receive_bit = 0;
  uint8_t receive_byte = 0;

  uint32_t *input(const char *name) { return find_pin(chip, name).next; }
  const uint32_t *output(const char *name) { return find_pin(chip, name).now; }

  bool sending_level() {
    if (send_start >= 0 && cycle >= send_start + 10 * bit_cycles)
      send_start = ++sent == to_send.size() ? -1 : send_start + 10 * bit_cycles;
    if (sent == to_send.size()) return true;
    if (send_start < 0) send_start = cycle;
    return (0x200 | uint8_t(to_send[sent]) << 1) >> int((cycle - send_start) / bit_cycles) & 1;
  }

  void hear(bool level) {
    if (receive_start < 0) {
      if (!level) receive_start = cycle, receive_bit = 1;
    } else if (cycle + 1 > receive_start + (receive_bit + 0.5) * bit_cycles) {
      if (receive_bit++ < 9) receive_byte = receive_byte >> 1 | level << 7;
      else received.push_back(receive_byte), receive_start = -1;
    }
  }

  void tick() {
    *rx = sending_level();
    if (one_pass) {
      chip.prev_p_clk.set(false);
      *clk = 1;
      chip.eval();
    } else {
      *clk = 0;
      chip.step();
    }
    // Pins change just after an edge, and the flash answers well within the cycle.
    const bool level = *tx, answer = flash.size ? flash.pins(cycle, *select, *clock, *copi) : true;
    const bool taken = player.watch();
    if (one_pass) chip.commit();
    else *clk = 1, chip.step();
    *cipo = answer;
    if (taken) player.advance();
    hear(level);
    cycle++;
  }
};

}  // namespace

EXPORT Board *teachuse_open(double bit_cycles, uint8_t *flash, const uint64_t *flash_facts) {
  Board *board = new Board;
  board->clk = board->input("clk"), board->rx = board->input("rx");
  board->cipo = board->input("flash_cipo"), board->buttons = board->input("buttons");
  board->tx = board->output("tx"), board->select = board->output("flash_select");
  board->clock = board->output("flash_clock"), board->copi = board->output("flash_copi");
  board->bit_cycles = bit_cycles;
  Player &player = board->player;
  player.sample = find_pin(board->chip, "play_sample");
  player.taking = board->output("play_taken"), player.outputs = board->output("outputs");
  Flash &chip = board->flash;
  chip.bytes = flash, chip.size = flash_facts[0], chip.wake_cycles = flash_facts[1];
  chip.program_cycles = flash_facts[2], chip.erase_cycles = flash_facts[3];
  *board->rx = 1;
  board->chip.step();
  board->one_pass = board->chip.eval();
  return board;
}

EXPORT void teachuse_close(Board *board) { delete board; }

EXPORT void teachuse_send(Board *board, const char *bytes, uint64_t count) {
  board->to_send.erase(0, board->sent).append(bytes, count);
  board->sent = 0;
}

// `heard` must have room for a byte every 30 cycles.
EXPORT uint64_t teachuse_run(Board *board, uint64_t cycles, char *heard) {
  while (cycles--) board->tick();
  const uint64_t count = board->received.copy(heard, board->received.size());
  board->received.clear();
  return count;
}

EXPORT void teachuse_protect_flash(Board *board) { board->flash.write_protected = true; }
EXPORT void teachuse_withhold_flash(Board *board, uint64_t cycles, bool level) {
  board->flash.deaf_until = board->cycle + cycles;
  board->flash.out = board->flash.resting_level = level;
}
EXPORT void teachuse_press(Board *board, uint32_t buttons) { *board->buttons = buttons; }
EXPORT uint32_t teachuse_answer(Board *board) { return *board->output("answer"); }
EXPORT uint64_t teachuse_flash_misuses(Board *board) { return board->flash.misuses; }

EXPORT void teachuse_play(Board *board, const uint32_t *chunks, uint64_t count) {
  board->player.waiting.insert(board->player.waiting.end(), chunks, chunks + count);
  board->player.offer();
}
EXPORT uint64_t teachuse_played(Board *board) { return board->player.taken; }
EXPORT void teachuse_unplug(Board *board, bool unplugged) { *board->input("play_unplugged") = unplugged; }
EXPORT uint64_t teachuse_log_size(Board *board) { return board->player.log.size(); }
EXPORT void teachuse_take_log(Board *board, uint64_t *log) {
  std::copy(board->player.log.begin(), board->player.log.end(), log);
  board->player.log.clear();
}
