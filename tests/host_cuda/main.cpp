// Runs the CUDA back end on the host. Sizes are arguments, and z and the times come on standard
// input. The results leave on standard output, and how they were reached on standard error.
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

template <class T>
void describe(const fnn::Batch& batch, const fnn::Request& request, fnn::Pruning pruning,
              void* scratch) {
  using namespace fnn::cuda;
  fnn::Arena arena(scratch);
  const Problem<T> problem(batch, request, pruning, arena);
  std::string by_trees;
  for (int model = 0; model < batch.models; ++model) by_trees += '0' + problem.by_trees(model);
  fprintf(stderr, R"({"launches": %d, "repeats": %d, "by_trees": "%s", "visits": %d})", launches,
          barriers_with_votes, by_trees.c_str(), problem.visits[0]);
}

}  // namespace

int main(int, char** argv) {
  using namespace fnn;
  const std::string result = *++argv;
  const auto number = [&] { return atof(*++argv); };
  const auto integer = [&] { return atoi(*++argv); };
  cuda::host_multiprocessors = integer();
  const int choice = integer();
  const Pruning pruning = choice < 0 ? Pruning() : Pruning(choice);
  const size_t item = integer(), has_times = integer();
  Batch batch{nullptr, nullptr, item == 8, integer(), integer(), integer()};
  Request request{integer(), number(), integer(), integer()};
  request.criterion = Criterion(integer());
  request.rtol = number();
  request.atol = number();

  if (result == "order") {
    for (int i = 0; i < batch.rows; ++i) printf("%d ", cuda::scrambled(i, batch.rows));
    return 0;
  }
  if (result == "bytes") {
    int64_t counts;
    request.counts = &counts;
    printf("%zu", cuda::scratch_bytes(batch, request, pruning));
    return 0;
  }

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
  (item == 8 ? describe<double> : describe<float>)(batch, request, pruning, scratch.data);
}
