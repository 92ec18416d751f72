name: confusion
description: >
  A model that does well overall takes most examples of one class for one other class.
needs: >
  Save each batch's labels and predictions as tensors of those names, at the same steps. In smdebug,
  include the collections "labels" and "predictions".
look_alikes: >
  Some classes are truly alike, so this is only a notice. A model that is still wrong on most
  examples, and classes with few examples, do not alert.
params:
  threshold:
    default: 0.5
    description: The share of a class's recent examples that may go to one other class.
  samples:
    default: 50
    description: The recent examples that a class needs to be judged.
select: {collection: predictions, kind: tensor}
with:
  truth: {collection: labels, same: [worker, mode, step]}
let:
  seen: sum(truth.class_count, 20, at_least=1)
  taken: sum(truth.pair_count, 20, at_least=1)
  mistaken: if(class != truth.class and seen >= samples, taken / seen)
  worst: max(mistaken across pairs)
  accuracy: sum(if(class == truth.class, taken) across pairs) / sum(taken across pairs)
  # One number for both classes, so that a tie cannot mix two pairs.
  pair: min(if(mistaken == worst, 1000 * truth.class + class) across pairs)
when: if(known(worst), worst > threshold and accuracy > 0.7)
show: worst
for: [5, 100 steps]
resolve_after: 5
severity: info
message: "{name}: {worst:.0%} of class {floor(pair / 1000):d} is taken for class {pair % 1000:d}"
advice: >-
  Look at examples of both classes for swapped or ambiguous labels, and for an augmentation that
  turns one into the other. Check that training and evaluation number the classes alike.
caused_by: [class_imbalance]
