#include "layers/linear/onednn.h"

#include <dnnl.h>

#include "backend/cpu/held_signals.h"

namespace wick {

Kernel onednn_kernel(const MatMul& product) {
  const auto run = [op = product](const Buffers& buffers) {
    const cpu::HeldSignals held;
    const dnnl_status_t status =
        dnnl_sgemm(op.a_transposed() ? 'T' : 'N', op.b_transposed() ? 'T' : 'N', op.m, op.n, op.k,
                   1, buffers.in<float>(0), op.a_transposed() ? op.m : op.k, buffers.in<float>(1),
                   op.b_transposed() ? op.k : op.n, 0, buffers.out<float>(0), op.n);
    if (status != dnnl_success) throw Error("oneDNN failed in " + op.name());
  };
  return {.run = run, .variant = "sgemm"};
}

}  // namespace wick
