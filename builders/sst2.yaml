# Sentences and phrases from film reviews (Socher et al. 2013). The test split has no labels.
source:
  name: sst2
  hub: stanfordnlp/sst2
  text_column: sentence
  labels: [negative, positive]
  citation: "Socher et al. 2013, Recursive Deep Models for Semantic Compositionality Over a Sentiment Treebank, EMNLP."
limit: 500
steps: 10
verifier:
  hypothesis: "The sentiment of this review is {}."
  exclusive: true
