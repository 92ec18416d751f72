name: sagemaker/nlp_sequence_ratio
description: >
  SageMaker's NLPSequenceRatio: a given token makes up too much of a batch.
needs: >
  Save batches of token ids, and set tensor_regex to their name.
look_alikes: >
  It also fires on one batch with a long sequence among short ones. nlp_sequence_ratio does not.
params:
  tensor_regex: {default: ['.*embedding0_input_0'], description: The token ids.}
  token_values:
    default: 0
    description: The token's id. For several, use the rule once for each.
  token_thresholds_percent:
    default: 50
    description: The percentage of a batch that it may make up.
select: {regex: $tensor_regex}
let:
  percent: 100 * share(element == token_values across elements)
when: percent > token_thresholds_percent
message: "Token {token_values:d} makes up {percent:.0f}% of {name}"
advice: >-
  Pad only to the longest sequence of each batch and group sequences by length. For the unknown token,
  use a tokenizer that fits the text.
