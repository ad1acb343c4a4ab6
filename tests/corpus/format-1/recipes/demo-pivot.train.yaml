format: 1
name: null
source:
  name: demo
  hub: null
  config: null
  revision: null
  data: builtin:demo.jsonl
  train_data: null
  split: train
  text_column: null
  label_column: null
  labels:
  - negative
  - positive
  strip_breaks: false
  license: apache-2.0
  citation: Model-written and model-labelled reviews that ship with cfdata.
limit: 4
steps: 2
seed: 0
pos: []
keep_entities: false
precision: auto
predictor:
  model: distilbert/distilbert-base-uncased-finetuned-sst-2-english
  labels: null
  version: null
  base: sentence-transformers/all-MiniLM-L6-v2
  train_examples: 8000
editor:
  name: pivot
  max_queries: 2000
  goal: label
  model: distilbert/distilroberta-base
  lexicon: null
  pairs: null
  masker: null
verifier:
  model: MoritzLaurer/deberta-v3-base-zeroshot-v2.0
  labels: null
  version: null
  base: intfloat/e5-small-v2
  train_examples: 8000
  enabled: true
  train: false
  threshold: 0.8
  hypothesis: The sentiment of this review is {}.
  descriptions: {}
metrics:
  base_ppl: false
  fine_ppl: false
  similarity: false
  base_model: openai-community/gpt2
  fine_model: null
  embedder: sentence-transformers/all-MiniLM-L6-v2
  train_examples: null
revisions:
  MoritzLaurer/deberta-v3-base-zeroshot-v2.0: 8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8
  distilbert/distilbert-base-uncased-finetuned-sst-2-english: 714eb0fa89d2f80546fda750413ed43d93601a13
  distilbert/distilroberta-base: fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b
