# `model` takes a hub id or a local path. `revision` pins a hub model; null takes the latest.
# `word_table: float16` halves a large vocabulary on disk and in memory.
# A lane that is not `required` ships uncalibrated when its fit fails.
lanes:
  en:
    model: sentence-transformers/all-MiniLM-L6-v2
    revision: null
    word_table: float32
    required: true
  multi:
    model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: null
    word_table: float16
    required: true

# How far an exported encoder's cosines may be from sentence-transformers' own,
# and how far they may move with the batch that a text is in.
encoder:
  tolerance: 0.015
  batch_tolerance: 0.0001

# Budgets are in rough tokens: the largest of words, characters / 4 and CJK characters.
text:
  prompt_budget: 110
  bash_budget: 75
  min_chunk_chars: 12
  max_surface_chunks: 12
  max_body_chunks: 8
  max_sections: 8
  max_section_chars: 600

late_interaction:
  top_k_per_chunk: 8
  softmax_tau: 0.08
  share_gate: 0.15
  peak_gate: 0.50
  max_winners_to_confirm: 6
  confirm_gate: 0.35

# The team's default settings. They ship in the bundle, under each user's and project's own.
runtime:
  fire_rule: reference
  semantic_fire_probability: 0.5
  keyword_floor_probability: 0.15
  parent_threshold_multiplier: 0.8
  parent_boost_floor: 0.30
  near_miss_margin: 0.05
  refire_presets:
    once: 1.0
    rare: 0.4
    normal: 0.15
    frequent: 0.05

calibrate:
  # Take the starter library's fit for the same model, and read no probes.
  borrow: false
  folds: 5
  reliability_bins: 10

fit_rule:
  min_training_turns: 200
  folds: 5
  # Each turn teaches with the ways that come closest to it. The rest are too easy to matter.
  ways_per_turn: 20
  # Inverse L2 penalties: for the feature weights, and for the two classifiers over whole vectors.
  weights_c: 10
  classifiers_c: 3
  # The threshold is the lowest that keeps this quiet, with F1 within the slack of the best.
  # On a library that the rule was not fitted on, quiet is about 0.06 lower.
  min_quiet: 0.91
  f1_slack: 0.005

evaluate:
  share_gate: [0.05, 0.10, 0.20, 0.25, 0.30, 0.40]
  peak_gate: [0.30, 0.35, 0.40, 0.45, 0.55, 0.60, 0.70]
  confirm_gate: [0.15, 0.25, 0.30, 0.40, 0.45, 0.55]

bootstrap:
  resamples: 1000
  confidence: 0.95
  seed: 0

report:
  rows: 10

locale_audit:
  min_fidelity: 0.60
  min_discrimination: 0.03

gate:
  auc_floor: 0.70
  # On the validation turns. Leave out a figure to set it no floor.
  floors:
    reference: {recall: 0.48, precision: 0.30, f1: 0.38, quiet: 0.70}
    fitted: {recall: 0.62, precision: 0.78, f1: 0.72, quiet: 0.88}
