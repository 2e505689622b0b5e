// Drives a compiled design through its pins, with the clock loop kept out of Python.
// `teachuse_exchange` is the loop of exchange.py, cycle for cycle.
#include <vector>

#if WAVES  // the VCD writer is slow to compile
#include <fstream>

#include <cxxrtl/cxxrtl_vcd.h>
#endif

#include "pins.h"

namespace {

enum { HOLD_REQUEST = 1, HOLD_REPLY = 2 };
enum { NONE, STUCK, UNSTEADY };

struct Bench {
  cxxrtl_design::p_core core;
  Pin clk;
  bool one_pass = false;
#if WAVES
  cxxrtl::debug_items items;
  cxxrtl::vcd_writer vcd;
  std::ofstream waves;
  uint64_t time = 0;
#endif

  Pin pin(const char *name) { return find_pin(core, name); }

  // After `settle` the outputs are those just before the rising edge; `clock` completes the edge.
  // Where one pass settles the logic, a single evaluation does for both.
  void settle() {
    if (!one_pass) return half_cycle(0);
    core.prev_p_clk.set(false);
    *clk.next = 1;
    core.eval();
  }

  void clock() {
    if (one_pass) core.commit();
    else half_cycle(1);
  }

  void half_cycle(uint32_t level) {
    *clk.next = level;
    core.step();
#if WAVES
    if (level) core.step();  // outputs are stale after the edge; only a waveform would see it
    vcd.sample(time += 5);
    waves << vcd.buffer;
    vcd.buffer.clear();
#endif
  }
};

struct Column {
  const char *port;
  uint32_t *chunks;
};

struct Exchange {
  const char *valid, *ready, *reply_valid, *reply_ready, *busy;
  const Column *requests, *replies;
  const uint8_t *stalls;
  int64_t *reply_cycles;
  int64_t request_ports, reply_ports, stall_count, request_count, reply_count, patience, limit;
  int64_t sent, received, cycles;  // results
};

}  // namespace

EXPORT Bench *teachuse_open(const char *vcd_path) {
  Bench *bench = new Bench;
  bench->clk = bench->pin("clk");
#if WAVES
  bench->core.debug_info(&bench->items, nullptr, "");
  bench->waves.open(vcd_path);
  bench->vcd.timescale(1, "ns");
  bench->vcd.add_without_memories(bench->items);
#endif
  bench->core.step();
  bench->one_pass = !vcd_path && bench->core.eval();
  return bench;
}

EXPORT void teachuse_close(Bench *bench) { delete bench; }

EXPORT int64_t teachuse_width(Bench *bench, const char *port) { return bench->pin(port).width; }

EXPORT void teachuse_reset(Bench *bench) {
  *bench->pin("rst").next = 1;
  bench->settle();
  bench->clock();
  *bench->pin("rst").next = 0;
}

EXPORT int teachuse_exchange(Bench *bench, Exchange *job) {
  std::vector<Pin> inputs(job->request_ports), outputs(job->reply_ports);
  for (int64_t i = 0; i < job->request_ports; i++) inputs[i] = bench->pin(job->requests[i].port);
  for (int64_t i = 0; i < job->reply_ports; i++) outputs[i] = bench->pin(job->replies[i].port);
  uint32_t unused = 0;
  uint32_t *valid = bench->pin(job->valid).next;
  uint32_t *reply_ready = job->reply_ready ? bench->pin(job->reply_ready).next : &unused;
  const uint32_t *ready = bench->pin(job->ready).now;
  const uint32_t *reply_valid = bench->pin(job->reply_valid).now;
  const uint32_t *busy = job->busy ? bench->pin(job->busy).now : nullptr;

  int64_t sent = 0, received = 0, cycle = 0, waited = 0, stall = 0;
  bool offering = false, stalled = false, drained = false;
  int fault = NONE;
  while (received < job->reply_count && cycle < job->limit && !drained) {
    const uint8_t hold = job->stalls[stall];
    if (++stall == job->stall_count) stall = 0;
    if (!offering) {
      *valid = offering = sent < job->request_count && !(hold & HOLD_REQUEST);
      if (sent < job->request_count)
        for (size_t i = 0; i < inputs.size(); i++)
          inputs[i].set(job->requests[i].chunks + sent * inputs[i].chunks(), offering ? 0 : ~0u);
    }
    const bool taking = !(job->reply_ready && hold & HOLD_REPLY);
    *reply_ready = taking;
    bench->settle();

    waited++;
    drained = busy && sent == job->request_count && !*busy;
    if (offering && *ready) sent++, offering = false, waited = 0;
    if (stalled && !*reply_valid) fault = UNSTEADY;
    if (*reply_valid)
      for (size_t i = 0; i < outputs.size(); i++) {
        uint32_t *kept = job->replies[i].chunks + received * outputs[i].chunks();
        for (size_t chunk = 0; chunk < outputs[i].chunks(); chunk++) {
          if (stalled && kept[chunk] != outputs[i].now[chunk]) fault = UNSTEADY;
          kept[chunk] = outputs[i].now[chunk];
        }
      }
    if (fault) break;
    stalled = *reply_valid && !taking;
    if (*reply_valid && taking) job->reply_cycles[received++] = cycle, waited = 0;
    bench->clock();
    cycle++;
    if (waited > job->patience) {
      fault = STUCK;
      break;
    }
  }
  *valid = *reply_ready = 0;
  for (const Pin &pin : inputs) std::memset(pin.next, 0, pin.chunks() * sizeof(uint32_t));
  job->sent = sent, job->received = received, job->cycles = cycle;
  return fault;
}
