// What gotch lacks. A tensor is gotch's handle, a torch::Tensor *. A function that can
// fail returns NULL, or an error message that the caller frees.
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A layer's bias may be NULL. So may the two copies in bf16, which it then computes with.
typedef struct {
  void *weight, *bias, *bf16_weight, *bf16_bias;
} erc_layer;

// x·weightᵀ + bias. The backward pass adds straight into the weight's gradient, and
// throws once *stop is not zero.
char *erc_linear(void **out, void *x, erc_layer layer, int32_t *stop);

// Copies a tensor to a GPU, without waiting for the work before it.
char *erc_upload(void **out, void *host, int gpu);

char *erc_copy_all(void **to, void **from, int n);

// gotch's wrappers of these two leak a C string on every call.
char *erc_gelu(void **out, void *x);
char *erc_max_into(void **out, void *into, void *index, void *x);

char *erc_dropout(void **out, void *x, double chance);

typedef struct {
  int count, heads, causal;
  double dropout;
} erc_attention;

// Attention over packed rows, one sequence at a time. queries and keys hold count + 1 offsets.
// by_distance may be NULL. It is [1, heads or 1, longest, longest], and its corner is added to each sequence's scores.
char *erc_attend_each(void **out, void *q, void *k, void *v, void *by_distance, int32_t *queries, int32_t *keys,
                      erc_attention settings);

// Makes weight trainable, with gradient as the buffer that backward passes add into.
char *erc_attach_gradient(void *weight, void *gradient);

// What to divide the gradients by so that their joint norm is at most limit. Taking them
// together saves a GPU many launches, and is slower on a CPU.
char *erc_clip_divisor(void **out, void **gradients, int n, double limit, int together);

typedef struct {
  double step, rate, decay, beta1, beta2, epsilon;
} erc_adamw_settings;

// One fused update of n parameters, which also zeroes their gradients. divisor may be NULL.
char *erc_adamw(void **weights, void **gradients, void **first, void **second, int n, void *divisor,
                erc_adamw_settings settings);

// From now on, this thread's large tensors in main memory reuse what others freed.
void erc_pool_memory(void);

// Returns the memory that is waiting for reuse to the system.
void erc_trim_memory(void);

const char *erc_version(void);

// Keeps libtorch from printing warnings on this thread.
void erc_silence(void);

// Sets the whole process's choice of GPU kernels.
char *erc_choose_kernels(int tf32);

typedef struct {
  char name[256];
  size_t memory;
  int generation;
} erc_gpu;

// These two return the driver's status, which is 0 for success.
#define ERC_NO_DRIVER (-1)
int erc_count_gpus(int *count, int *version);
int erc_describe_gpu(int index, erc_gpu *gpu);

// Whether this libtorch has CUDA.
int erc_has_cuda(void);

#ifdef __cplusplus
}
#endif
