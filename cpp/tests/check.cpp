#include "tests/check.hpp"

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "simd/dispatch.hpp"

namespace edgefold::tests {
namespace {

struct Test {
  std::string name;
  void (*body)();
  bool on_each_isa;
};

std::vector<Test>& all_tests() {
  static std::vector<Test> tests;
  return tests;
}

thread_local std::vector<std::string> notes;

// No std::exception, so that no CHECK_THROWS takes it for the error that it expects.
struct Failure {
  std::string what;
};

bool passes(const Test& test, Isa isa) {
  cap_isa(isa);
  std::printf("%s [%s] ", test.name.c_str(), kIsaNames[static_cast<int>(isa)]);
  std::fflush(stdout);  // so that a crash shows its test
  try {
    test.body();
    std::puts("ok");
    return true;
  } catch (const Failure& failure) {
    std::printf("FAILED\n  %s\n", failure.what.c_str());
  } catch (const std::exception& error) {
    std::printf("FAILED\n  it threw: %s\n", error.what());
  }
  return false;
}

int run_tests(const std::vector<std::string>& words) {
  const int best = static_cast<int>(best_isa());
  int runs = 0, failures = 0;
  for (const Test& test : all_tests()) {
    const auto is_named = [&](const std::string& word) {
      return test.name.find(word) != std::string::npos;
    };
    if (!words.empty() && std::none_of(words.begin(), words.end(), is_named)) continue;
    for (int isa = test.on_each_isa ? 0 : best; isa <= best; ++isa, ++runs)
      failures += !passes(test, static_cast<Isa>(isa));
  }
  std::printf("%d of %d passed\n", runs - failures, runs);
  return runs > 0 && failures == 0 ? 0 : 1;
}

}  // namespace

bool add_test(const char* name, void (*body)(), bool on_each_isa) {
  all_tests().push_back({name, body, on_each_isa});
  return true;
}

void fail(const char* file, int line, const std::string& what) {
  std::string text = text_of(file, ':', line, ": ", what);
  for (const std::string& note : notes) text += "\n  with " + note;
  throw Failure{text};
}

void Note::push(std::string text) { notes.push_back(std::move(text)); }
Note::~Note() { notes.pop_back(); }

}  // namespace edgefold::tests

int main(int count, char** arguments) {
  return edgefold::tests::run_tests({arguments + 1, arguments + count});
}
