# News leads in four topics (Zhang et al. 2015). The predictor is trained on the train split.
source:
  name: ag_news
  hub: fancyzhx/ag_news
  labels: [World, Sports, Business, Sci/Tech]
  citation: "Zhang et al. 2015, Character-level Convolutional Networks for Text Classification, NeurIPS."
limit: 500
steps: 10
verifier:
  hypothesis: "This news is about {}."
  descriptions:
    World: world affairs or politics
    Sports: sports
    Business: business
    Sci/Tech: science or technology
