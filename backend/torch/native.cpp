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
  if (onednn && __builtin_cpu_is("amd") && x.is_cpu() && x.dtype() == at::kFloat && x.size(0) > 1 &&
      weight.numel() >= 1 << 18) {
    torch::jit::Stack stack{x, weight, bias, "none", c10::List<std::optional<at::Scalar>>(), ""};
    onednn->callBoxed(stack);
    return stack[0].toTensor();
  }
#endif
  return at::linear(x, weight, bias);
}

// Where AMD's have AVX-512, which MKL leaves unused, oneDNN is also twice as fast in the backward pass.
bool prefers_onednn(const at::Tensor &x) {
#ifdef __x86_64__
  return __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512f") && x.is_cpu() && x.dtype() == at::kFloat;
#else
  return false;
#endif
}

at::Tensor product(const at::Tensor &a, const at::Tensor &b) {
  return prefers_onednn(a) ? affine(a, b.t(), std::nullopt) : a.mm(b);
}

// Autograd's own linear layer writes each weight gradient to fresh memory and then
// adds it to the buffer. This one has the matrix product do the adding.
struct Linear : torch::autograd::Function<Linear> {
  static at::Tensor forward(AutogradContext *ctx, const at::Tensor &x, const at::Tensor &weight,
                            const std::optional<at::Tensor> &bias, erc_layer layer, int32_t *stop) {
    at::Tensor used = layer.bf16_weight ? tensor(layer.bf16_weight) : weight;
    at::Tensor input = x.to(used.scalar_type());
    ctx->save_for_backward({input, weight, used});
    ctx->saved_data["bias"] = bias.has_value();
    ctx->saved_data["stop"] = reinterpret_cast<int64_t>(stop);
    return affine(input, used, layer.bf16_weight ? optional(layer.bf16_bias) : bias);
  }

  static variable_list backward(AutogradContext *ctx, variable_list from) {
    auto *stop = reinterpret_cast<int32_t *>(ctx->saved_data["stop"].toInt());
    TORCH_CHECK(!__atomic_load_n(stop, __ATOMIC_RELAXED), "cancelled");
    auto saved = ctx->get_saved_variables();
    const at::Tensor &x = saved[0];
    const at::Tensor &weight = saved[1];
    const at::Tensor &used = saved[2];  // the weight, or its copy in bf16
    const at::Tensor &dy = from[0];
    if (used.dtype() == weight.dtype() && !prefers_onednn(dy)) {
      weight.grad().addmm_(dy.t(), x);
    } else {
      weight.grad().add_(product(dy.t(), x));
    }
    variable_list to(5);  // a gradient for each argument of forward
    if (ctx->needs_input_grad(0)) to[0] = product(dy, used);
    if (ctx->saved_data["bias"].toBool()) to[2] = dy.sum(0, /*keepdim=*/false, at::kFloat);
    return to;
  }
};

}  // namespace

char *erc_linear(void **out, void *x, erc_layer layer, int32_t *stop) {
  return guarded(
      [&] { *out = new at::Tensor(Linear::apply(tensor(x), tensor(layer.weight), optional(layer.bias), layer, stop)); });
}

char *erc_upload(void **out, void *host, int gpu) {
  return guarded([&] {
    *out = new at::Tensor(tensor(host).pin_memory().to(at::TensorOptions(at::Device(at::kCUDA, gpu)), /*non_blocking=*/true));
  });
}

char *erc_copy_all(void **to, void **from, int n) {
  return guarded([&] { at::_foreach_copy_(tensors(to, n), tensors(from, n)); });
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

// A CPU draws its random numbers on one thread, so each draw serves four values.
char *erc_dropout(void **out, void *x, double chance) {
  return guarded([&] {
    const at::Tensor &t = tensor(x);
    if (!t.is_cpu()) {
      *out = new at::Tensor(at::dropout(t, chance, /*train=*/true));
      return;
    }
    auto draws = at::empty({(t.numel() + 3) / 4}, at::kLong).random_(INT64_MIN, std::nullopt, std::nullopt);
    auto kept = draws.view(at::kShort).narrow(0, 0, t.numel()).view_as(t).ge(INT16_MIN + int(chance * 65536));
    *out = new at::Tensor(t * kept.to(at::kFloat).div_(1 - chance));
  });
}

char *erc_attend_each(void **out, void *q, void *k, void *v, void *by_distance, int32_t *queries, int32_t *keys,
                      erc_attention a) {
  return guarded([&] {
    auto split = [&](void *x, int32_t *offsets) {
      std::vector<int64_t> lengths;
      for (int i = 0; i < a.count; i++) lengths.push_back(offsets[i + 1] - offsets[i]);
      return tensor(x).unflatten(1, {a.heads, -1}).unsqueeze(0).split_with_sizes(lengths, 1);
    };
    auto qs = split(q, queries), ks = split(k, keys), vs = split(v, keys);
    for (int i = 0; i < a.count; i++) {
      int64_t length = qs[i].size(1);
      if (length == 0) continue;
      std::optional<at::Tensor> mask;
      if (by_distance) mask = tensor(by_distance).narrow(2, 0, length).narrow(3, 0, length);
      qs[i] = at::scaled_dot_product_attention(qs[i].transpose(1, 2), ks[i].transpose(1, 2), vs[i].transpose(1, 2),
                                               mask, a.dropout, a.causal)
                  .transpose(1, 2);
    }
    *out = new at::Tensor(at::cat(qs, 1).view_as(tensor(q)));
  });
}

char *erc_attach_gradient(void *weight, void *gradient) {
  return guarded([&] { tensor(weight).requires_grad_().mutable_grad() = tensor(gradient); });
}

char *erc_clip_divisor(void **out, void **gradients, int n, double limit, int together) {
  return guarded([&] {
    auto each = tensors(gradients, n);
    at::Tensor squares;  // of each gradient's norm
    if (together) {
      squares = at::stack(at::_foreach_norm(each)).square();
    } else {
      for (auto &g : each) g = at::dot(g.view(-1), g.view(-1));
      squares = at::stack(each);
    }
    auto norm = squares.sum().sqrt();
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

void erc_silence(void) {
  struct Silence : c10::WarningHandler {
    void process(const c10::Warning &) override {}
  };
  static auto *silence = new Silence;
  c10::WarningUtils::set_warning_handler(silence);
}

char *erc_choose_kernels(int tf32) {
  return guarded([&] {
    at::globalContext().setAllowTF32CuBLAS(tf32);
    at::globalContext().setAllowTF32CuDNN(tf32);
    at::globalContext().setSDPUseCuDNN(false);  // it plans afresh for each new shape
  });
}
