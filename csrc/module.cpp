// The private extension `_fnnfast`. fnnfast/neighbors/kernels.py owns the tensors behind the
// addresses, and _fnnfast.pyi lists the functions.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <stdexcept>

#include "cpu/cpu.hpp"
#include "cuda/cuda.hpp"

namespace py = pybind11;
using namespace fnn;

void bind_flow(py::module_& module);
void bind_library(py::module_& module);
void bind_recurrence(py::module_& module);
void bind_simplex(py::module_& module);
void bind_solve(py::module_& module);

namespace {

template <class X = void>
X* pointer(uintptr_t address) {
  return reinterpret_cast<X*>(address);
}

// The operators are reachable through torch.ops, past the checks of the public functions.
void check(const Batch& batch, const Request& request) {
  const bool sizes = batch.rows <= 1 << 24 && batch.units >= (request.counts ? 2 : 1);
  const bool k = request.k >= 1 && request.k < batch.rows && request.k <= 1 << 18;
  const bool queries =
      0 <= request.begin && request.begin <= request.end && request.end <= batch.rows;
  const bool weighable =
      !request.weighing.loss || (batch.models == 1 && request.begin < request.end);
  if (!(sizes && k && queries && weighable))
    throw std::invalid_argument("z, k or the queries are out of range");
}

}  // namespace

PYBIND11_MODULE(_fnnfast, module) {
  using WithoutGil = py::call_guard<py::gil_scoped_release>;

  py::class_<Batch>(module, "Batch")
      .def(py::init(
          [](uintptr_t z, uintptr_t times, bool is_double, int64_t models, int rows, int units) {
            return Batch{pointer(z), pointer<double>(times), is_double, models, rows, units};
          }));

  py::class_<Request>(module, "Request")
      .def(py::init<int, double, int, int>())
      .def("count_into",
           [](Request& request, uintptr_t counts, int criterion, double rtol, double atol) {
             request.counts = pointer<int64_t>(counts);
             request.criterion = Criterion(criterion);
             request.rtol = rtol;
             request.atol = atol;
           })
      .def("weigh_into",
           [](Request& request, double strength, double cutoff, bool monotone, bool soft,
              double spared, double momentum, uintptr_t smoothed, uintptr_t loss, uintptr_t slopes,
              uintptr_t fractions) {
             request.weighing = {strength,
                                 cutoff,
                                 pointer(loss),
                                 pointer(fractions),
                                 pointer(slopes),
                                 pointer(smoothed),
                                 momentum,
                                 monotone,
                                 soft,
                                 spared};
           })
      .def("list_into", [](Request& request, uintptr_t distances, uintptr_t indices) {
        request.distances = pointer(distances);
        request.indices = pointer<int64_t>(indices);
      });

  bind_flow(module);
  bind_library(module);
  bind_recurrence(module);
  bind_simplex(module);
  bind_solve(module);

#ifdef _OPENMP
  module.attr("has_openmp") = true;
#else
  module.attr("has_openmp") = false;
#endif
  module.def("instruction_sets", cpu::instruction_sets);
  module.def(
      "cpu_search",
      [](const Batch& batch, const Request& request, Pruning pruning, const std::string& set,
         int threads) {
        check(batch, request);
        cpu::search(batch, request, pruning, set, threads);
      },
      WithoutGil());
  module.def(
      "cpu_distances",
      [](const Batch& batch, uintptr_t out, int threads) {
        cpu::distances(batch, pointer(out), threads);
      },
      WithoutGil());

#ifdef FNN_CUDA_VERSION
  module.attr("cuda_version") = FNN_CUDA_VERSION;
  module.def("cuda_probe", cuda::probe);
  module.def("cuda_scratch_bytes", [](const Batch& batch, const Request& request, Pruning pruning) {
    check(batch, request);
    return cuda::scratch_bytes(batch, request, pruning);
  });
  module.def(
      "cuda_search",
      [](const Batch& batch, const Request& request, Pruning pruning, uintptr_t scratch,
         uintptr_t stream) {
        cuda::search(batch, request, pruning, pointer(scratch), pointer(stream));
      },
      WithoutGil());
  module.def(
      "cuda_distances",
      [](const Batch& batch, uintptr_t out, uintptr_t stream) {
        cuda::distances(batch, pointer(out), pointer(stream));
      },
      WithoutGil());
#else
  module.attr("cuda_version") = "";
#endif
}
