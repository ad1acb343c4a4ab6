# Usenet posts without headers, footers or quotes (Mitchell 1997). A group such as comp.graphics counts as comp.
# The predictor is trained on the train split.
source:
  name: newsgroups
  hub: SetFit/20_newsgroups
  label_column: [label_text, label]
  labels: [alt, comp, misc, rec, sci, soc, talk]
  license: cc-by-4.0
  citation: "Mitchell 1997, Twenty Newsgroups, UCI Machine Learning Repository."
limit: 500
steps: 10
verifier:
  # The group names say too little for an entailment model, so a second classifier is trained.
  train: true
