// The kernels' one call into Python. A program that runs them without it defines its own.
#include <pybind11/pybind11.h>

#include "cpu/threads.hpp"

void fnn::cpu::check_signals() {
  if (!Py_IsInitialized()) return;  // A daemon thread, which the GIL would now kill.
  const pybind11::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
}
