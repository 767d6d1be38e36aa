#include <pybind11/pybind11.h>

void bind_library(pybind11::module_&) {}
