# `model` takes a hub id or a local path. `revision` pins a hub model; null takes the latest.
# `word_table: float16` halves a large vocabulary on disk and in memory.
# A lane that is not `required` ships uncalibrated when its fit fails.
lanes:
  en:
    model: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    word_table: float32
    required: true
  multi:
    model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
    word_table: float16
    required: true

# How far an exported encoder's cosines may be from sentence-transformers' own,
# and how far they may move with the batch that a text is in.
encoder:
  tolerance: 0.015
  batch_tolerance: 0.0001

# The fitted rule's encoders. `borrow` takes the starter's, `own` tunes them on this library and
# keeps them in data/encoder, and `none` uses the stock models. The other keys are for `own`.
tune_encoder:
  source: own
  rank: 32
  epochs: 2
  multilingual_rank: 16
  multilingual_epochs: 1
  batch: 128
  learning_rate: 0.002
  # How much of what was learned is kept. Less keeps more of what the stock model knew.
  strength: 0.75
  seed: 0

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
  # In place of the fitted rule's own thresholds.
  fire_probability: null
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
  # Take the starter's rule, unless there are enough training turns to fit a better one.
  borrow: false
  min_training_turns: 200
  # Each turn teaches with the ways that come closest to it. The rest are too easy to matter.
  ways_per_turn: 20
  # The inverse of the L2 penalty.
  weights_c: 1
  # What a probability must reach. These hold for a borrowed rule too.
  thresholds:
    with_examples: 0.45
    # With under eight examples, a way is seldom sure even when it is right.
    without_examples: 0.3
    # A wrong pointer to a skill costs two lines, and a wrong way its whole body.
    skill: 0.15
    # Later prompts need guidance far less often than opening ones. This multiplies those odds.
    mid_conversation_odds: 1.6
    second_look: 0.65
    command: 0.4

# The ranking of documents' sections, which is fitted on the practice repositories.
fit_sections:
  # Use the package's numbers, and fit none.
  borrow: false
  sections_per_turn: 60
  # How much a section that is on the subject, but not needed, counts as a right one.
  allowed_weight: 0.3
  # How likely a section must be to arrive whole, and to be pointed at.
  whole_threshold: 0.61
  pointer_threshold: 0.105
  # A prompt that is this likely to be only steering gets nothing, unless a section surely fits it.
  steering_threshold: 0.2

# The values that the reference rule's thresholds are also tried at, for the report.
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
  # The share of its own golden prompts that each way must fire on, under the default rule.
  way_floor: 0.6
  # On the validation turns. Leave out a figure to set it no floor.
  floors:
    reference: {recall: 0.45, precision: 0.30, f1: 0.38, quiet: 0.70}
    fitted: {recall: 0.68, precision: 0.78, f1: 0.74, quiet: 0.88}
  # On practice repositories that the ranking was not fitted on.
  section_floors: {given: 0.10, precision: 0.75, reached: 0.38, quiet: 0.85}
  floors_by_kind:
    fitted:
      mid-session: {precision: 0.65, f1: 0.60, quiet: 0.90}
      bash: {precision: 0.75, recall: 0.70}
