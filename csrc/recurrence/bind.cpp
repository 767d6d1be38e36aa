#include <pybind11/pybind11.h>

void bind_recurrence(pybind11::module_&) {}
