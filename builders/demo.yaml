# 24 model-written, model-labelled reviews that ship with cfdata. The people and works in them are invented.
source:
  name: demo
  data: builtin:demo.jsonl
  labels: [negative, positive]
  license: apache-2.0
  citation: "Model-written and model-labelled reviews that ship with cfdata."
steps: 3
verifier:
  hypothesis: "The sentiment of this review is {}."
  exclusive: true
editor_defaults:
  mice: {train_examples: 72}
  mice-random: {train_examples: 72}
