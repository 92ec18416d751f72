name: precision_underflow
description: >
  Many of a gradient's elements are too small for its number type, so they lose digits or become zero.
needs: >
  Save whole gradients in the type that they are computed in, for example with smdebug. Histograms
  and norms do not tell the type.
look_alikes: >
  Embeddings and layers behind a ReLU have many exact zeros by design, which alone do not alert.
  Elements under the smallest normal number still carry some digits, so they are only a notice until
  the zeros spread as well.
params:
  threshold:
    default: 0.1
    description: The share of the non-zero elements that may be below the smallest normal number.
  zero_rise:
    default: 0.3
    description: The rise in the share of zeros, since the first saves, that makes it a warning.
select: {collection: gradients, kind: tensor}
let:
  subnormal: share(if(element != 0, abs(element) < dtype_min_normal) across elements)
  zeros_before: median(zero_share, first 5, at_least=1)
show: subnormal
for: 3
resolve_after: 5
message: >-
  {name} underflows {dtype}: {subnormal:.0%} of its non-zero elements are below
  {dtype_min_normal:.2g}, and {zero_share:.0%} of all are zero
advice: >-
  Use a loss scaler, or raise its scale, and unscale the gradients only in float32. Or train in
  bfloat16, which has the range of float32.
cases:
  - when: subnormal > threshold
    severity: info
  - when: if(known(subnormal), subnormal > threshold and zero_share > zeros_before + zero_rise)
