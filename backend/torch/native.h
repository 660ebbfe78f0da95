// What gotch lacks. A tensor is gotch's handle, a torch::Tensor *. A function that can
// fail returns NULL, or an error message that the caller frees.
#pragma once
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// x·weightᵀ + bias; bias may be NULL. The backward pass adds straight into
// weight's gradient, and throws once *stop is not zero.
char *erc_linear(void **out, void *x, void *weight, void *bias, int32_t *stop);

// gotch's wrappers of these two leak a C string on every call.
char *erc_gelu(void **out, void *x);
char *erc_max_into(void **out, void *into, void *index, void *x);

// Makes weight trainable, with gradient as the buffer that backward passes add into.
char *erc_attach_gradient(void *weight, void *gradient);

// What to divide the gradients by so that their joint norm is at most limit.
char *erc_clip_divisor(void **out, void **gradients, int n, double limit);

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

#ifdef __cplusplus
}
#endif
