name: poor_weight_initialization
description: >
  At the start, activations grow or shrink a thousandfold from one end of the network to the other,
  or most weights are far larger than any usual scheme makes them.
needs: >
  From a forward hook, log activations every 50 steps or so under a name that tells their function:
  writer.add_histogram("activations/relu1", output, step).
look_alikes: >
  Branches that start at zero, embeddings and normalisation layers are left out. Schemes that keep
  weights at unit scale and divide in the forward pass have large weights by design, so large weights
  alert only if the activations suffer, and are otherwise only noted.
params:
  steps:
    default: 10
    description: Only saves up to this step are judged.
  threshold:
    default: 1e6
    description: The ratio of the largest layer's variance to the smallest's that is too much.
  threshold_std:
    default: 0.9
    description: Weights with a larger standard deviation are large.
let:
  at_start: step <= steps and count(step, so_far) == 1
advice: >-
  Use the framework's default, or Kaiming initialisation for ReLU and Xavier for tanh, which scale
  with the number of a layer's inputs. Normalise the inputs too.
cases:
  - select:
      collection: activations
      kind: [tensor, histogram]
      except: {regex: '(?i)softmax|attn|attention|prob|mask|logit|lora|input'}
    let:
      spread: if(at_start and variance > 0, variance)
      widest: max(spread across layers)
      narrowest: min(spread across layers)
      # Two layers could be an input in odd units and a head that starts near zero.
      ratio: if(count(spread across layers) >= 3, widest / narrowest)
      gradual: count(spread > 10 * narrowest and spread < widest / 10 across layers) >= 1
    when: if(at_start, ratio > threshold and gradual and (spread == widest or spread == narrowest))
    show: std
    message: >-
      at the start, the layers' activations range in standard deviation from {sqrt(narrowest):.2g} to
      {sqrt(widest):.2g}

  - select: &matrices
      collection: weights
      kind: [tensor, histogram]
      except: {regex: '(?i)emb|wte|wpe|pos|token|norm|bn|ln|running|moving|gamma|scale'}
    with: &signs
      output: {collection: activations, same: [worker, step]}
    let: &large_weights
      large: if(at_start and count >= 64, std > threshold_std)
      mostly_large: large and count(large across layers) >= 2 and share(large across layers) > 0.5
      suffers: >-
        coalesce(output.rms > 3 or (output.abs_max <= 1 and output.rms > 0.9), false)
    when: mostly_large and suffers
    show: std
    message: &too_large "{name} starts with a standard deviation of {std:.2g}, as do most layers"

  - select: *matrices
    with: *signs
    let: *large_weights
    when: mostly_large and not suffers
    show: std
    severity: info
    message: *too_large
