// The bindings behind fnnfast/neighbors/trees.py, which checks the arrays' values.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <stdexcept>

#include "library/index.hpp"

namespace py = pybind11;
using namespace fnn;
using namespace fnn::library;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;

void require(bool condition) {
  if (!condition) throw std::invalid_argument("the arrays' sizes do not fit the search");
}

template <class T>
Index<T> build(const Array<T>& rows, const Array<double>& times, int units, int grain,
               const Hardware& hardware) {
  require(rows.ndim() == 2 && times.size() == rows.shape(0) && times.size() <= 1 << 24);
  require(1 <= units && units <= rows.shape(1));
  const Rows<T> view{rows.data(), times.data(), int(rows.shape(0)), int(rows.shape(1))};
  const py::gil_scoped_release unlocked;
  return Index<T>(view, units, grain, hardware);
}

template <class T>
void nearest(const Index<T>& index, const Index<T>& queries, double theiler, Array<T> distances,
             Array<int64_t> indices, const Hardware& hardware) {
  require(distances.ndim() == 2 && distances.shape(0) == queries.rows() && distances.shape(1) > 0);
  require(indices.size() == distances.size() && queries.tree().units == index.tree().units);
  const py::gil_scoped_release unlocked;
  index.nearest(queries, int(distances.shape(1)), theiler, distances.mutable_data(),
                indices.mutable_data(), hardware);
}

template <class T>
void count_pairs(const Index<T>& index, const Array<T>& limits, double window,
                 Array<int64_t> counts, const Hardware& hardware) {
  require(limits.size() > 0 && counts.size() == limits.size());
  const py::gil_scoped_release unlocked;
  index.count_pairs(limits.data(), int(limits.size()), window, counts.mutable_data(), hardware);
}

template <class T>
void list_pairs(const Index<T>& index, T limit, double theiler, Array<int64_t> pairs,
                const Hardware& hardware) {
  PairList list{pairs.mutable_data(), pairs.size(), 0};
  const py::gil_scoped_release unlocked;
  index.list_pairs(limit, theiler, list, hardware);
  require(list.size == list.capacity);
}

template <class T>
void bind_index(py::module_& module, const char* name) {
  py::class_<Index<T>>(module, name)
      .def(py::init(&build<T>))
      .def("nearest", &nearest<T>)
      .def("count_pairs", &count_pairs<T>)
      .def("list_pairs", &list_pairs<T>);
}

}  // namespace

void bind_library(py::module_& module) {
  py::class_<Hardware>(module, "Hardware").def(py::init<std::string, int>());
  bind_index<float>(module, "FloatIndex");
  bind_index<double>(module, "DoubleIndex");
  module.def("pairs_in_window", [](const Array<double>& ascending, double window) {
    return pairs_in_window(ascending.data(), ascending.size(), window);
  });
}
