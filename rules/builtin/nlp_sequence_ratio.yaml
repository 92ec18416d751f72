name: nlp_sequence_ratio
description: >
  One token, most often the padding or the unknown token, makes up most of the input.
needs: >
  Save batches of token ids as a tensor called "input_ids", or set tensor_regex to their name.
look_alikes: >
  Padding wastes time but does no other harm where it is masked, so this is only a notice. One batch
  with a long sequence among short ones does not alert.
params:
  token_thresholds_percent:
    default: 60
    description: The percentage of the input that one token may make up, from 50 to 100.
  tensor_regex:
    default: ['(?i)(input|token)_ids|embed\w*_input_0$']
    description: The names of the token ids.
select: {regex: $tensor_regex, kind: tensor}
let:
  # A token that fills over half of a batch is its median, so its id need not be known.
  token: median(element across elements)
  filled: share(element == token across elements)
  percent: 100 * median(filled, 20, at_least=5)
when: percent > token_thresholds_percent
until: percent < 0.8 * token_thresholds_percent
resolve_after: 10
severity: info
message: "{name}: token {last(if(filled > 0.5, token)):d} makes up {percent:.0f}% of the input"
advice: >-
  If it is the padding, pad only to the longest sequence of each batch, group sequences by length, or
  pack them. If it is the unknown token, the tokenizer does not fit the text.
