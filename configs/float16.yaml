# Early warnings for float16 training that saves tensors:
#   rules run --config configs/float16.yaml path/to/trial
version: 1
rules:
  - name: near_overflow
    description: A tensor comes close to the largest value that its type can hold.
    needs: Save weights or activations as full tensors, in their own dtype.
    select: {collection: [weights, activations], kind: tensor}
    params: {share: 0.9}
    when: abs_max > share * dtype_max
    required: false
    message: "{name} reaches {abs_max:.4g}, and {dtype} ends at {dtype_max:.4g}"
    advice: Keep this layer in float32, or train in bfloat16.

  - name: loss_scale_at_floor
    description: The loss scale has fallen to 1 from a higher value.
    needs: Log scaler.get_scale() as loss_scale.
    select: {collection: loss_scale}
    when: value <= 1 and max(value, so_far) > 1
    required: false
    message: "{name} has fallen from {max(value, so_far)} to {value}"
    advice: The gradients overflow at any scale, so look for the operation that makes them infinite.
