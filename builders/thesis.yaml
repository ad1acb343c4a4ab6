# The 44 experiments of Karavangelis 2023, "Exploring Text Counterfactual Explanations", on the test splits.
# With --data DIR, the rows come from DIR/imdb and DIR/newsgroups.
source:
  split: test
steps: 10
metrics: {base_ppl: true, fine_ppl: true}
matrix:
  - extends: [imdb]
    limit: [500]
    editor: [mice, mice-random, polyjuice, textfooler]
    pos: [null, adj, noun, verb]
  - extends: [imdb]
    limit: [500]
    editor: [mice]
    editor.num_beams: [1, 5, 15, 30, 60, 120]
  - extends: [newsgroups]
    limit: [1000]
    editor: [mice, mice-random, polyjuice, textfooler]
    pos: [null, adj, noun, verb]
  - extends: [newsgroups]
    limit: [1000]
    editor: [mice]
    editor.num_beams: [1, 5, 15, 30, 60, 120]
