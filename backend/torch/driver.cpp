//go:build libtorch

// NVIDIA's driver is asked directly, so that no build needs the CUDA toolkit.

#include <dlfcn.h>

#include "native.h"

namespace {

template <typename... Args>
int driver(const char *name, Args... args) {
  static void *library = dlopen("libcuda.so.1", RTLD_LAZY);
  void *function = library ? dlsym(library, name) : nullptr;
  return function ? reinterpret_cast<int (*)(Args...)>(function)(args...) : ERC_NO_DRIVER;
}

}  // namespace

int erc_count_gpus(int *count, int *version) {
  if (int status = driver("cuInit", 0u)) return status;
  driver("cuDriverGetVersion", version);
  return driver("cuDeviceGetCount", count);
}

int erc_describe_gpu(int index, erc_gpu *gpu) {
  constexpr int major_capability = 75;
  int device = 0;
  if (int status = driver("cuDeviceGet", &device, index)) return status;
  driver("cuDeviceGetName", gpu->name, int(sizeof gpu->name), device);
  driver("cuDeviceTotalMem_v2", &gpu->memory, device);
  return driver("cuDeviceGetAttribute", &gpu->generation, major_capability, device);
}

int erc_has_cuda(void) { return dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr; }
