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

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

template <class X>
py::array_t<X> as_array(const std::vector<X>& values) {
  return py::array_t<X>(values.size(), values.data());
}

Matrix* make(const Doubles& rows, const Integers& first, const std::string& set, int threads) {
  return new Matrix(rows.data(), first.data(), rows.shape(0), rows.shape(1), set, threads);
}

py::tuple lines(const Matrix& matrix, double limit) {
  const auto counts = without_gil([&] { return matrix.lines(limit); });
  return py::make_tuple(as_array(counts.diagonal), as_array(counts.vertical));
}

py::tuple shell(const Matrix& matrix, double inner, double outer, int64_t stride) {
  const auto found = without_gil([&] { return matrix.shell(inner, outer, stride); });
  return py::make_tuple(found.below, found.within, as_array(found.squares));
}

Integers bin(const Matrix& matrix, double limit, const Integers& edges) {
  const py::ssize_t size = edges.size() - 1;
  Integers cells({size, size});
  std::fill_n(cells.mutable_data(), cells.size(), 0);
  without_gil([&] { matrix.bin(limit, edges.data(), size, cells.mutable_data()); });
  return cells;
}

}  // namespace

void bind_recurrence(py::module_& module) {
  py::class_<Matrix>(module, "RecurrenceMatrix")
      .def(py::init(&make))
      .def("lines", lines)
      .def("shell", shell)
      .def("bin", bin);
}
