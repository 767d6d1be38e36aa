// fnnfast/dynamics/recurrences checks the arguments, and lays out the rows.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>

#include "recurrence/matrix.hpp"

namespace py = pybind11;
using fnn::recurrence::Matrix;

namespace {

using Doubles = py::array_t<double, py::array::c_style>;
using Integers = py::array_t<int64_t, py::array::c_style>;

Matrix* make(const Doubles& rows, const Integers& first, double limit, const std::string& set,
             int threads) {
  return new Matrix(rows.data(), first.data(), rows.shape(0), rows.shape(1), limit, set, threads);
}

py::tuple lines(const Matrix& matrix) {
  const auto counts = [&] {
    const py::gil_scoped_release released;
    return matrix.lines();
  }();
  return py::make_tuple(Integers(counts.diagonal.size(), counts.diagonal.data()),
                        Integers(counts.vertical.size(), counts.vertical.data()));
}

Integers bin(const Matrix& matrix, const Integers& edges) {
  const py::ssize_t size = edges.size() - 1;
  Integers cells({size, size});
  std::fill_n(cells.mutable_data(), cells.size(), 0);
  {
    const py::gil_scoped_release released;
    matrix.bin(edges.data(), size, cells.mutable_data());
  }
  return cells;
}

}  // namespace

void bind_recurrence(py::module_& module) {
  py::class_<Matrix>(module, "RecurrenceMatrix")
      .def(py::init(&make))
      .def("lines", lines)
      .def("bin", bin);
}
