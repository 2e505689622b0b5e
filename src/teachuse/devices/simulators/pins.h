// A design's ports by name. CXXRTL's own table of signals would take a second to compile.
#include <cstring>

#include "core.cc"

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

struct Pin {
  uint32_t *now, *next;
  size_t width;

  size_t chunks() const { return (width + 31) / 32; }
  void set(const uint32_t *value, uint32_t flip) const {
    for (size_t i = 0; i < chunks(); i++) next[i] = value[i] ^ flip;
    next[chunks() - 1] &= ~0u >> (-width & 31);
  }
};

template <class Value> auto pin_of(Value &port) -> decltype(port.data, Pin()) {
  return {port.data, port.data, Value::bits};
}
template <class Wire> auto pin_of(Wire &port) -> decltype(port.curr, Pin()) {
  return {port.curr.data, port.next.data, Wire::bits};
}

// One that the design lacks has no width, reads as 0, and ignores a level.
static Pin find_pin(cxxrtl_design::p_core &core, const char *name) {
#define PORT(text, member) if (!std::strcmp(name, text)) return pin_of(core.member);
#include "ports.inc"
  static uint32_t spare[2];
  return {spare, spare + 1, 0};
}
