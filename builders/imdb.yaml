# Film reviews (Maas et al. 2011), at the size of the published protocol.
source:
  name: imdb
  hub: stanfordnlp/imdb
  labels: [negative, positive]
  strip_breaks: true
  license: other
  citation: "Maas et al. 2011, Learning Word Vectors for Sentiment Analysis, ACL."
limit: 500
steps: 10
verifier:
  hypothesis: "The sentiment of this review is {}."
  exclusive: true
