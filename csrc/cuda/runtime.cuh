// All that the kernels need from CUDA and CUB. tests/host_cuda/ swaps this one header for host
// threads, and so runs everything else without a GPU.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <stdexcept>
#include <string>

// Spares each thread a copy of the kernel's parameters. CUDA 12 also builds for GPUs without it.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define FNN_GRID_CONSTANT
#else
#define FNN_GRID_CONSTANT __grid_constant__
#endif

namespace fnn::cuda {

constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xffffffff;

// Every thread of a warp must make these calls together. None of them orders memory.

__device__ __forceinline__ bool warp_any(bool vote) { return __any_sync(kWholeWarp, vote); }

__device__ __forceinline__ uint32_t warp_votes(bool vote) {
  return __ballot_sync(kWholeWarp, vote);
}

// The `value` of lane `source`, which is taken modulo 32.
__device__ __forceinline__ int warp_read(int value, int source) {
  return __shfl_sync(kWholeWarp, value, source);
}

__device__ __forceinline__ int warp_max(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kWholeWarp, value);
#else
  for (int offset = kWarp / 2; offset > 0; offset /= 2) {
    value = max(value, __shfl_xor_sync(kWholeWarp, value, offset));
  }
  return value;
#endif
}

__device__ __forceinline__ int warp_sum(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kWholeWarp, value);
#else
  for (int offset = kWarp / 2; offset > 0; offset /= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, offset);
  }
  return value;
#endif
}

// Both return the total as it was before.
__device__ __forceinline__ int atomic_add(int* total, int value) { return atomicAdd(total, value); }

__device__ __forceinline__ int64_t atomic_add(int64_t* total, int value) {
  using Counter = unsigned long long;
  return atomicAdd(reinterpret_cast<Counter*>(total), static_cast<Counter>(value));
}

// Ends the kernel, and the host's next call gets an error.
__device__ __forceinline__ void fail() { __trap(); }

// The `shared_bytes` of the launch, uninitialised.
__device__ __forceinline__ void* shared_memory() {
  extern __shared__ __align__(16) char bytes[];
  return bytes;
}

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
  }
}

// Runs `kernel()` on every thread of a grid.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::kMostThreads, Kernel::kLeastResident)
    on_grid(const FNN_GRID_CONSTANT Kernel kernel) {
  kernel();
}

template <class Kernel>
void launch(const Kernel& kernel, int64_t blocks, int threads, void* stream,
            size_t shared_bytes = 0) {
  if (blocks > INT32_MAX) check(cudaErrorInvalidConfiguration);
  on_grid<<<unsigned(blocks), threads, shared_bytes, cudaStream_t(stream)>>>(kernel);
  check(cudaGetLastError());
}

inline int multiprocessors() {
  int device = 0, count = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device));
  return count;
}

// Why `Kernel` cannot run on the current device; empty if it can.
template <class Kernel>
std::string launch_obstacle() {
  cudaFuncAttributes attributes;
  const cudaError_t status = cudaFuncGetAttributes(&attributes, on_grid<Kernel>);
  cudaGetLastError();  // Clears the error, which is reported here instead.
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

// As with CUB itself, a null `scratch` makes these two only set `bytes`.

inline void stable_sort(void* scratch, size_t& bytes, const uint64_t* keys, uint64_t* sorted_keys,
                        const int* values, int* sorted_values, int64_t count, int key_bits,
                        void* stream) {
  check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values, sorted_values,
                                        count, 0, key_bits, cudaStream_t(stream)));
}

inline void keep_flagged(void* scratch, size_t& bytes, const int* values, const bool* flags,
                         int* kept, int64_t* kept_count, int64_t count, void* stream) {
  check(cub::DeviceSelect::Flagged(scratch, bytes, values, flags, kept, kept_count, count,
                                   cudaStream_t(stream)));
}

}  // namespace fnn::cuda
