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
  for (int offset = kWarp / 2; offset > 0; offset /= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, offset);
  }
  return value;
}

__device__ __forceinline__ void atomic_add(int64_t* total, int value) {
  atomicAdd(reinterpret_cast<unsigned long long*>(total), static_cast<unsigned long long>(value));
}

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
  }
}

// Runs `kernel()` on every thread of a grid.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::kMostThreads)
    on_grid(const FNN_GRID_CONSTANT Kernel kernel) {
  kernel();
}

template <class Kernel>
void launch(const Kernel& kernel, int64_t blocks, int threads, void* stream) {
  on_grid<<<unsigned(blocks), threads, 0, cudaStream_t(stream)>>>(kernel);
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
