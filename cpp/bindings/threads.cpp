#include "base/threads.hpp"

#include <atomic>

#include "base/cores.hpp"
#include "bindings/bindings.hpp"

namespace edgefold::bindings {
namespace {

// Python runs signal handlers on its main thread alone. That passes Ctrl-C on to the workers of a
// `map` through their crew.
struct Crew {
  std::atomic<bool> stopped{false};
};

std::atomic<unsigned long> main_thread;
thread_local const Crew* own_crew = nullptr;

void check_for_interrupt() {
  if (PyThread_get_thread_ident() == main_thread) {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  } else if (own_crew && own_crew->stopped) {
    const py::gil_scoped_acquire held;
    PyErr_SetNone(PyExc_KeyboardInterrupt);
    throw py::error_already_set();
  }
}

}  // namespace

void bind_threads(py::module_& module) {
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  set_interrupt_check(&check_for_interrupt);
  module.def("become_main_thread", [] { main_thread = PyThread_get_thread_ident(); });
  module.def("stop_if_interrupted", &stop_if_interrupted);
  module.def("thread_count", &thread_count);

  py::class_<Crew>(module, "Crew")
      .def(py::init())
      .def("run",  // as a member, on a new thread
           [](const Crew& crew, const py::function& work) {
             struct Membership {
               ~Membership() { own_crew = nullptr; }
             } const membership;
             own_crew = &crew;
             unpin_this_thread();
             work();
           })
      .def("stop", [](Crew& crew) { crew.stopped = true; })
      .def_property_readonly("stopped", [](const Crew& crew) { return crew.stopped.load(); });
}

}  // namespace edgefold::bindings
