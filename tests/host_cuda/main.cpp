// Runs the CUDA back end on host threads. Sizes are arguments; z and the times come on standard
// input, and the results leave on standard output.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cuda/search.cu"

namespace {

// Filled with junk, as memory from a GPU allocator is.
struct Buffer {
  size_t size;
  void* data = nullptr;

  explicit Buffer(size_t size) : size(size) {
    if (posix_memalign(&data, 512, size)) abort();
    memset(data, 0xa5, size);
  }
  ~Buffer() { free(data); }

  void read() const {
    if (fread(data, 1, size, stdin) != size) abort();
  }
  void write() const { fwrite(data, 1, size, stdout); }
};

}  // namespace

int main(int, char** argv) {
  using namespace fnn;
  const std::string result = *++argv;
  const auto number = [&] { return atof(*++argv); };
  const auto integer = [&] { return atoi(*++argv); };
  cuda::host_multiprocessors = integer();
  const bool pruning = integer();
  const size_t item = integer(), has_times = integer();
  Batch batch{nullptr, nullptr, item == 8, integer(), integer(), integer()};
  Request request{integer(), number(), integer(), integer()};
  request.criterion = Criterion(integer());
  request.rtol = number();
  request.atol = number();

  const size_t rows = batch.models * batch.rows;
  const Buffer z(rows * batch.units * item), times(has_times * rows * sizeof(double));
  z.read();
  times.read();
  batch.z = z.data;
  if (has_times) batch.times = static_cast<double*>(times.data);

  if (result == "distances") {
    const Buffer out(z.size * batch.rows);
    cuda::distances(batch, out.data, nullptr);
    out.write();
    return 0;
  }
  const bool counting = result != "lists";
  const size_t entries = batch.models * batch.units * (counting ? 1 : request.end * request.k);
  const Buffer integers(entries * sizeof(int64_t)), distances(counting ? 0 : entries * item);
  (counting ? request.counts : request.indices) = static_cast<int64_t*>(integers.data);
  request.distances = distances.data;
  const Buffer terms(result == "loss" ? (1 + 2 * batch.units) * item : 0);
  char* start = static_cast<char*>(terms.data);
  if (terms.size) request.weighing = {1, 1, start, start + item, start + (1 + batch.units) * item};
  const Buffer scratch(cuda::scratch_bytes(batch, request, pruning));
  cuda::search(batch, request, pruning, scratch.data, nullptr);
  integers.write();
  distances.write();
  terms.write();
}
