// Forced into every C++ file with -include, so that gotch v0.9.1 compiles
// against libtorch 2.10. Three of gotch's wrappers call signatures that libtorch
// has dropped. erc calls none of them, so these overloads only throw.
#pragma once

#if defined(__cplusplus) && __has_include("torch_api.h")
#include <ATen/core/Tensor.h>

#include <optional>
#include <stdexcept>
#include <tuple>

namespace torch {

[[noreturn]] inline void erc_dropped() {
  throw std::logic_error("this gotch wrapper has no counterpart in libtorch 2.10");
}

inline at::Tensor _cslt_sparse_mm(const at::Tensor &, const at::Tensor &, const at::Tensor &, bool) {
  erc_dropped();
}

inline std::tuple<at::Tensor, at::Tensor> _scaled_mm(
    const at::Tensor &, const at::Tensor &, const at::Tensor &, std::optional<at::ScalarType>,
    const at::Tensor &, const at::Tensor &, const at::Tensor &) {
  erc_dropped();
}

inline std::tuple<at::Tensor, at::Tensor> _scaled_mm_out(
    at::Tensor &, at::Tensor &, const at::Tensor &, const at::Tensor &, const at::Tensor &,
    std::optional<at::ScalarType>, const at::Tensor &, const at::Tensor &, const at::Tensor &) {
  erc_dropped();
}

}  // namespace torch
#endif
