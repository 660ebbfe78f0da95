//go:build libtorch

#include "native.h"

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/version.h>

#include <cstring>

namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor &tensor(void *handle) { return *static_cast<at::Tensor *>(handle); }

std::optional<at::Tensor> optional(void *handle) {
  return handle ? std::optional(tensor(handle)) : std::nullopt;
}

std::vector<at::Tensor> tensors(void **handles, int n) {
  std::vector<at::Tensor> list;
  for (int i = 0; i < n; i++) list.push_back(tensor(handles[i]));
  return list;
}

// An exception must not unwind into Go.
template <typename F>
char *guarded(F body) {
  try {
    body();
    return nullptr;
  } catch (const std::exception &e) {
    return strdup(e.what());
  }
}

// MKL keeps its best kernels for Intel's processors. On AMD's, oneDNN is ahead on large
// layers, and nearly twice as fast when they have few rows.
at::Tensor affine(const at::Tensor &x, const at::Tensor &weight, const std::optional<at::Tensor> &bias) {
#ifdef __x86_64__
  static const auto onednn = c10::Dispatcher::singleton().findSchema({"mkldnn::_linear_pointwise", ""});
  if (onednn && __builtin_cpu_is("amd") && x.is_cpu() && x.size(0) > 1 && weight.numel() >= 1 << 18) {
    torch::jit::Stack stack{x, weight, bias, "none", c10::List<std::optional<at::Scalar>>(), ""};
    onednn->callBoxed(stack);
    return stack[0].toTensor();
  }
#endif
  return at::linear(x, weight, bias);
}

// Autograd's own linear layer writes each weight gradient to fresh memory and then
// adds it to the buffer. This one has the matrix product do the adding.
struct Linear : torch::autograd::Function<Linear> {
  static at::Tensor forward(AutogradContext *ctx, const at::Tensor &x, const at::Tensor &weight,
                            const std::optional<at::Tensor> &bias, int32_t *stop) {
    ctx->save_for_backward({x, weight});
    ctx->saved_data["bias"] = bias.has_value();
    ctx->saved_data["stop"] = reinterpret_cast<int64_t>(stop);
    return affine(x, weight, bias);
  }

  static variable_list backward(AutogradContext *ctx, variable_list from) {
    auto *stop = reinterpret_cast<int32_t *>(ctx->saved_data["stop"].toInt());
    TORCH_CHECK(!__atomic_load_n(stop, __ATOMIC_RELAXED), "cancelled");
    auto saved = ctx->get_saved_variables();
    const at::Tensor &x = saved[0], &weight = saved[1], &dy = from[0];
    weight.grad().addmm_(dy.t(), x);
    variable_list to(4);
    if (ctx->needs_input_grad(0)) to[0] = dy.mm(weight);
    if (ctx->saved_data["bias"].toBool()) to[2] = dy.sum(0);
    return to;
  }
};

}  // namespace

char *erc_linear(void **out, void *x, void *weight, void *bias, int32_t *stop) {
  return guarded([&] { *out = new at::Tensor(Linear::apply(tensor(x), tensor(weight), optional(bias), stop)); });
}

char *erc_gelu(void **out, void *x) {
  return guarded([&] { *out = new at::Tensor(at::gelu(tensor(x))); });
}

char *erc_max_into(void **out, void *into, void *index, void *x) {
  return guarded([&] {
    auto rows = tensor(index).unsqueeze(1).expand_as(tensor(x));
    *out = new at::Tensor(tensor(into).scatter_reduce(0, rows, tensor(x), "amax", /*include_self=*/false));
  });
}

char *erc_attach_gradient(void *weight, void *gradient) {
  return guarded([&] { tensor(weight).requires_grad_().mutable_grad() = tensor(gradient); });
}

char *erc_clip_divisor(void **out, void **gradients, int n, double limit) {
  return guarded([&] {
    std::vector<at::Tensor> squares;
    for (const auto &g : tensors(gradients, n)) squares.push_back(at::dot(g.view(-1), g.view(-1)));
    auto norm = at::stack(squares).sum().sqrt();
    *out = new at::Tensor(((norm + 1e-6) / limit).clamp_min(1));
  });
}

char *erc_adamw(void **weights, void **gradients, void **first, void **second, int n, void *divisor,
                erc_adamw_settings s) {
  return guarded([&] {
    auto w = tensors(weights, n), g = tensors(gradients, n);
    std::vector<at::Tensor> steps(n, at::full({}, s.step, w[0].options()));
    at::_fused_adamw_(w, g, tensors(first, n), tensors(second, n), {}, steps, s.rate, s.beta1, s.beta2, s.decay,
                      s.epsilon, /*amsgrad=*/false, /*maximize=*/false, optional(divisor));
    at::_foreach_zero_(g);
  });
}

const char *erc_version(void) { return TORCH_VERSION; }
