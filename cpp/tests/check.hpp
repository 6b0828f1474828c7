// The tests' harness. Every source in this folder joins one program:
//
//   TEST(sums_are_exact) { CHECK(1 + 1 == 2); }
//   TEST_ON_EACH_ISA(kernel_matches_its_twin) { CHECK_NEAR(fast(), plain(), 1e-6); }
//
// `edgefold_tests WORD...` runs the tests whose names hold any of the words. A test stops at its
// first failed check.
#pragma once

#include <cmath>
#include <sstream>
#include <string>

namespace edgefold::tests {

bool add_test(const char* name, void (*body)(), bool on_each_isa);

[[noreturn]] void fail(const char* file, int line, const std::string& what);

template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream text;
  text.precision(9);
  (text << ... << parts);
  return text.str();
}

// While it lives, a failure also prints its parts: `const Note note("width ", width);`
class Note {
 public:
  template <class... Parts>
  explicit Note(const Parts&... parts) {
    push(text_of(parts...));
  }
  Note(const Note&) = delete;
  ~Note();

 private:
  static void push(std::string text);
};

// NaN marks missing data, so it is near NaN and nothing else.
inline void check_near(double found, double expected, double tolerance, const char* expression,
                       const char* file, int line) {
  if (found == expected || std::abs(found - expected) <= tolerance) return;
  if (std::isnan(found) && std::isnan(expected)) return;
  fail(file, line, text_of(expression, " is ", found, ", not ", expected, " +- ", tolerance));
}

template <class Error, class Call>
void check_throws(Call call, const std::string& words, const char* file, int line) {
  try {
    call();
  } catch (const Error& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return;
    fail(file, line, text_of("the error \"", error.what(), "\" lacks \"", words, '"'));
  }
  fail(file, line, "nothing was thrown");
}

}  // namespace edgefold::tests

#define EDGEFOLD_TEST(name, on_each_isa)                                                         \
  static void test_##name();                                                                     \
  static const bool added_##name = ::edgefold::tests::add_test(#name, test_##name, on_each_isa); \
  static void test_##name()

#define TEST(name) EDGEFOLD_TEST(name, false)
// Runs once with each instruction set that this machine has as active_isa().
#define TEST_ON_EACH_ISA(name) EDGEFOLD_TEST(name, true)

#define CHECK(...) \
  ((__VA_ARGS__) ? void() : ::edgefold::tests::fail(__FILE__, __LINE__, #__VA_ARGS__ " is false"))
#define CHECK_NEAR(found, expected, tolerance) \
  ::edgefold::tests::check_near(found, expected, tolerance, #found, __FILE__, __LINE__)
// The error's message must hold `words`.
#define CHECK_THROWS(Error, words, ...) \
  ::edgefold::tests::check_throws<Error>([&] { __VA_ARGS__; }, words, __FILE__, __LINE__)
