stages:
  parse:
    cmd: ways-pipeline stage parse
    deps:
      - data/ways
      - data/probes
      - pipeline/ways_pipeline/params.py
      - pipeline/ways_pipeline/paths.py
      - pipeline/ways_pipeline/stages/parse.py
      - pipeline/ways_pipeline/tables.py
      - src/ways_runtime/bundle/curve.py
      - src/ways_runtime/bundle/encoder.py
      - src/ways_runtime/bundle/manifest.py
      - src/ways_runtime/bundle/tokens.py
      - src/ways_runtime/bundle/vectors.py
      - src/ways_runtime/files.py
      - src/ways_runtime/library
      - src/ways_runtime/limits.py
      - src/ways_runtime/places.py
      - src/ways_runtime/problems.py
      - src/ways_runtime/registry.py
      - src/ways_runtime/review/figures.py
      - src/ways_runtime/review/locales.py
      - src/ways_runtime/scan/embedded.py
      - src/ways_runtime/scan/repository.py
      - src/ways_runtime/settings.py
      - src/ways_runtime/text/chunk.py
      - src/ways_runtime/text/excerpt.py
      - src/ways_runtime/text/mask.py
      - src/ways_runtime/text/reduce.py
      - src/ways_runtime/text/safe.py
      - src/ways_runtime/text/words.py
      - src/ways_runtime/values.py
    params:
      - runtime
      - text
    outs:
      - data/interim/ways.parquet
      - data/interim/probes.parquet
      - data/interim/turns.parquet
      - data/interim/parse.json

  encoder:
    foreach: ${lanes}
    do:
      cmd: ways-pipeline stage encoder ${key}
      deps:
        - pipeline/ways_pipeline/params.py
        - pipeline/ways_pipeline/paths.py
        - pipeline/ways_pipeline/recipes.py
        - pipeline/ways_pipeline/stages/encoder.py
        - pipeline/ways_pipeline/tables.py
        - src/ways_runtime/bundle/curve.py
        - src/ways_runtime/bundle/difference.py
        - src/ways_runtime/bundle/encoder.py
        - src/ways_runtime/bundle/manifest.py
        - src/ways_runtime/bundle/recipe.py
        - src/ways_runtime/bundle/tokens.py
        - src/ways_runtime/bundle/vectors.py
        - src/ways_runtime/files.py
        - src/ways_runtime/library
        - src/ways_runtime/limits.py
        - src/ways_runtime/places.py
        - src/ways_runtime/problems.py
        - src/ways_runtime/registry.py
        - src/ways_runtime/review/figures.py
        - src/ways_runtime/review/locales.py
        - src/ways_runtime/scan/embedded.py
        - src/ways_runtime/scan/repository.py
        - src/ways_runtime/settings.py
        - src/ways_runtime/text/chunk.py
        - src/ways_runtime/text/excerpt.py
        - src/ways_runtime/text/mask.py
        - src/ways_runtime/text/reduce.py
        - src/ways_runtime/text/safe.py
        - src/ways_runtime/text/words.py
        - src/ways_runtime/values.py
      params:
        - encoder
        - lanes.${key}.model
        - lanes.${key}.revision
        - lanes.${key}.word_table
      outs:
        - data/interim/encoders/${key}

  tune_encoder:
    cmd: ways-pipeline stage tune_encoder
    deps:
      - data/interim/encoders/en
      - data/interim/probes.parquet
      - data/interim/turns.parquet
      - data/interim/ways.parquet
      - pipeline/ways_pipeline/encoders.py
      - pipeline/ways_pipeline/libraries.py
      - pipeline/ways_pipeline/params.py
      - pipeline/ways_pipeline/paths.py
      - pipeline/ways_pipeline/progress.py
      - pipeline/ways_pipeline/stages/tune_encoder.py
      - pipeline/ways_pipeline/tables.py
      - pipeline/ways_pipeline/tuning
      - src/ways_runtime/bundle/cache.py
      - src/ways_runtime/bundle/curve.py
      - src/ways_runtime/bundle/difference.py
      - src/ways_runtime/bundle/encoder.py
      - src/ways_runtime/bundle/manifest.py
      - src/ways_runtime/bundle/recipe.py
      - src/ways_runtime/bundle/tokens.py
      - src/ways_runtime/bundle/vectors.py
      - src/ways_runtime/files.py
      - src/ways_runtime/library
      - src/ways_runtime/limits.py
      - src/ways_runtime/places.py
      - src/ways_runtime/problems.py
      - src/ways_runtime/registry.py
      - src/ways_runtime/review/figures.py
      - src/ways_runtime/review/locales.py
      - src/ways_runtime/rules/fitted/texts.py
      - src/ways_runtime/scan/embedded.py
      - src/ways_runtime/scan/query.py
      - src/ways_runtime/scan/repository.py
      - src/ways_runtime/settings.py
      - src/ways_runtime/text
      - src/ways_runtime/values.py
    params:
      - tune_encoder
    outs:
      - data/interim/encoders/tuned
      # Tuning takes twenty minutes, so its result is kept in git. Delete it to tune again.
      - data/encoder:
          cache: false
          persist: true

  embed_tuned:
    cmd: ways-pipeline stage embed tuned
    deps:
      - data/interim/encoders/tuned
      - data/interim/ways.parquet
      - pipeline/ways_pipeline/encoders.py
      - pipeline/ways_pipeline/params.py
      - pipeline/ways_pipeline/paths.py
      - pipeline/ways_pipeline/progress.py
      - pipeline/ways_pipeline/stages/embed.py
      - pipeline/ways_pipeline/tables.py
      - src/ways_runtime/bundle/cache.py
      - src/ways_runtime/bundle/curve.py
      - src/ways_runtime/bundle/encoder.py
      - src/ways_runtime/bundle/example_vectors.py
      - src/ways_runtime/bundle/manifest.py
      - src/ways_runtime/bundle/tokens.py
      - src/ways_runtime/bundle/vectors.py
      - src/ways_runtime/files.py
      - src/ways_runtime/library
      - src/ways_runtime/limits.py
      - src/ways_runtime/places.py
      - src/ways_runtime/problems.py
      - src/ways_runtime/registry.py
      - src/ways_runtime/review/figures.py
      - src/ways_runtime/review/locales.py
      - src/ways_runtime/scan/embedded.py
      - src/ways_runtime/scan/repository.py
      - src/ways_runtime/settings.py
      - src/ways_runtime/text/chunk.py
      - src/ways_runtime/text/excerpt.py
      - src/ways_runtime/text/mask.py
      - src/ways_runtime/text/reduce.py
      - src/ways_runtime/text/safe.py
      - src/ways_runtime/text/words.py
      - src/ways_runtime/values.py
    params:
      - text
    outs:
      - data/interim/vectors/tuned

  embed:
    foreach: ${lanes}
    do:
      cmd: ways-pipeline stage embed ${key}
      deps:
        - data/interim/encoders/${key}
        - data/interim/encoders/tuned
        - data/interim/ways.parquet
        - pipeline/ways_pipeline/encoders.py
        - pipeline/ways_pipeline/params.py
        - pipeline/ways_pipeline/paths.py
        - pipeline/ways_pipeline/progress.py
        - pipeline/ways_pipeline/stages/embed.py
        - pipeline/ways_pipeline/tables.py
        - src/ways_runtime/bundle/cache.py
        - src/ways_runtime/bundle/curve.py
        - src/ways_runtime/bundle/encoder.py
        - src/ways_runtime/bundle/example_vectors.py
        - src/ways_runtime/bundle/manifest.py
        - src/ways_runtime/bundle/tokens.py
        - src/ways_runtime/bundle/vectors.py
        - src/ways_runtime/files.py
        - src/ways_runtime/library
        - src/ways_runtime/limits.py
        - src/ways_runtime/places.py
        - src/ways_runtime/problems.py
        - src/ways_runtime/registry.py
        - src/ways_runtime/review/figures.py
        - src/ways_runtime/review/locales.py
        - src/ways_runtime/scan/embedded.py
        - src/ways_runtime/scan/repository.py
        - src/ways_runtime/settings.py
        - src/ways_runtime/text/chunk.py
        - src/ways_runtime/text/excerpt.py
        - src/ways_runtime/text/mask.py
        - src/ways_runtime/text/reduce.py
        - src/ways_runtime/text/safe.py
        - src/ways_runtime/text/words.py
        - src/ways_runtime/values.py
      params:
        - text
      outs:
        - data/interim/vectors/${key}

  calibrate:
    foreach: ${lanes}
    do:
      cmd: ways-pipeline stage calibrate ${key}
      deps:
        - data/interim/encoders/${key}
        - data/interim/probes.parquet
        - data/interim/vectors/${key}
        - data/interim/ways.parquet
        - pipeline/ways_pipeline/encoders.py
        - pipeline/ways_pipeline/fitting/curve.py
        - pipeline/ways_pipeline/params.py
        - pipeline/ways_pipeline/paths.py
        - pipeline/ways_pipeline/progress.py
        - pipeline/ways_pipeline/stages/calibrate.py
        - pipeline/ways_pipeline/tables.py
        - src/ways_runtime/bundle/cache.py
        - src/ways_runtime/bundle/curve.py
        - src/ways_runtime/bundle/encoder.py
        - src/ways_runtime/bundle/manifest.py
        - src/ways_runtime/bundle/tokens.py
        - src/ways_runtime/bundle/vectors.py
        - src/ways_runtime/files.py
        - src/ways_runtime/library
        - src/ways_runtime/limits.py
        - src/ways_runtime/places.py
        - src/ways_runtime/problems.py
        - src/ways_runtime/registry.py
        - src/ways_runtime/review/figures.py
        - src/ways_runtime/review/locales.py
        - src/ways_runtime/scan/embedded.py
        - src/ways_runtime/scan/query.py
        - src/ways_runtime/scan/repository.py
        - src/ways_runtime/settings.py
        - src/ways_runtime/text
        - src/ways_runtime/values.py
      params:
        - bootstrap
        - calibrate
        - text
      outs:
        - data/interim/calibration/${key}

  assemble:
    cmd: ways-pipeline stage assemble
    deps:
      - data/interim/calibration
      - data/interim/encoders
      - data/interim/vectors
      - data/interim/ways.parquet
      - data/ways
      - pipeline/ways_pipeline/encoders.py
      - pipeline/ways_pipeline/libraries.py
      - pipeline/ways_pipeline/params.py
      - pipeline/ways_pipeline/paths.py
      - pipeline/ways_pipeline/progress.py
      - pipeline/ways_pipeline/stages/assemble.py
      - pipeline/ways_pipeline/stages/embed.py
      - pipeline/ways_pipeline/stages/tune_encoder.py
      - pipeline/ways_pipeline/tables.py
      - pipeline/ways_pipeline/tuning/contest.py
      - pipeline/ways_pipeline/tuning/pairs.py
      - pipeline/ways_pipeline/tuning/train.py
      - pipeline/ways_pipeline/tuning/variations.py
      - pipeline/ways_pipeline/verdicts.py
      - src/ways_runtime/bundle
      - src/ways_runtime/files.py
      - src/ways_runtime/library
      - src/ways_runtime/limits.py
      - src/ways_runtime/matching
      - src/ways_runtime/places.py
      - src/ways_runtime/problems.py
      - src/ways_runtime/registry.py
      - src/ways_runtime/review/evaluation.py
      - src/ways_runtime/review/figures.py
      - src/ways_runtime/review/goldens.py
      - src/ways_runtime/review/locales.py
      - src/ways_runtime/rules
      - src/ways_runtime/scan
      - src/ways_runtime/settings.py
      - src/ways_runtime/text
      - src/ways_runtime/values.py
    params:
      - gate.auc_floor
      - lanes
      - late_interaction
      - runtime
      - text
    outs:
      - data/interim/candidate

  fit_rule:
    cmd: ways-pipeline stage fit_rule
    deps:
      - data/interim/candidate
      - data/interim/turns.parquet
      - pipeline/ways_pipeline/encoders.py
      - pipeline/ways_pipeline/fitting
      - pipeline/ways_pipeline/libraries.py
      - pipeline/ways_pipeline/params.py
      - pipeline/ways_pipeline/paths.py
      - pipeline/ways_pipeline/practice
      - pipeline/ways_pipeline/progress.py
      - pipeline/ways_pipeline/stages/fit_rule.py
      - pipeline/ways_pipeline/tables.py
      - pipeline/ways_pipeline/trial.py
      - src/ways_runtime/bundle
      - src/ways_runtime/files.py
      - src/ways_runtime/library
      - src/ways_runtime/limits.py
      - src/ways_runtime/matching
      - src/ways_runtime/places.py
      - src/ways_runtime/problems.py
      - src/ways_runtime/registry.py
      - src/ways_runtime/review/evaluation.py
      - src/ways_runtime/review/figures.py
      - src/ways_runtime/review/locales.py
      - src/ways_runtime/rules
      - src/ways_runtime/scan
      - src/ways_runtime/settings.py
      - src/ways_runtime/text
      - src/ways_runtime/values.py
    params:
      - fit_rule
    outs:
      - data/interim/rule

  evaluate:
    cmd: ways-pipeline stage evaluate
    deps:
      - data/interim/candidate
      - data/interim/rule
      - data/interim/turns.parquet
      - pipeline/ways_pipeline/encoders.py
      - pipeline/ways_pipeline/params.py
      - pipeline/ways_pipeline/paths.py
      - pipeline/ways_pipeline/progress.py
      - pipeline/ways_pipeline/stages/evaluate.py
      - pipeline/ways_pipeline/tables.py
      - pipeline/ways_pipeline/trial.py
      - src/ways_runtime/bundle
      - src/ways_runtime/files.py
      - src/ways_runtime/library
      - src/ways_runtime/limits.py
      - src/ways_runtime/matching
      - src/ways_runtime/places.py
      - src/ways_runtime/problems.py
      - src/ways_runtime/registry.py
      - src/ways_runtime/review/evaluation.py
      - src/ways_runtime/review/figures.py
      - src/ways_runtime/review/goldens.py
      - src/ways_runtime/review/locales.py
      - src/ways_runtime/rules
      - src/ways_runtime/scan
      - src/ways_runtime/settings.py
      - src/ways_runtime/text
      - src/ways_runtime/values.py
    params:
      - bootstrap
      - evaluate
    outs:
      - data/interim/evaluation.json
      - data/interim/decisions.parquet

  report:
    cmd: ways-pipeline stage report
    deps:
      - data/interim/calibration
      - data/interim/candidate
      - data/interim/decisions.parquet
      - data/interim/evaluation.json
      - data/interim/parse.json
      - data/interim/probes.parquet
      - data/interim/rule
      - pipeline/ways_pipeline/fitting/curve.py
      - pipeline/ways_pipeline/params.py
      - pipeline/ways_pipeline/paths.py
      - pipeline/ways_pipeline/report
      - pipeline/ways_pipeline/stages/report.py
      - pipeline/ways_pipeline/tables.py
      - pipeline/ways_pipeline/verdicts.py
      - src/ways_runtime/bundle
      - src/ways_runtime/files.py
      - src/ways_runtime/library
      - src/ways_runtime/limits.py
      - src/ways_runtime/matching
      - src/ways_runtime/places.py
      - src/ways_runtime/problems.py
      - src/ways_runtime/registry.py
      - src/ways_runtime/review/evaluation.py
      - src/ways_runtime/review/figures.py
      - src/ways_runtime/review/goldens.py
      - src/ways_runtime/review/locales.py
      - src/ways_runtime/rules
      - src/ways_runtime/scan
      - src/ways_runtime/settings.py
      - src/ways_runtime/text
      - src/ways_runtime/values.py
    params:
      - gate
      - lanes
      - locale_audit
      - report
    outs:
      - reports/README.md:
          cache: false
      - reports/fire-rule.json:
          cache: false
      - reports/ways.tsv:
          cache: false
      - reports/decisions.tsv:
          cache: false
      - reports/figures:
          cache: false
      - reports/plots:
          cache: false
    metrics:
      - reports/metrics.json:
          cache: false

  gate:
    cmd: ways-pipeline stage gate
    deps:
      - data/interim/calibration
      - data/interim/evaluation.json
      - pipeline/ways_pipeline/params.py
      - pipeline/ways_pipeline/paths.py
      - pipeline/ways_pipeline/stages/gate.py
      - pipeline/ways_pipeline/tables.py
      - pipeline/ways_pipeline/verdicts.py
      - src/ways_runtime/bundle
      - src/ways_runtime/files.py
      - src/ways_runtime/library
      - src/ways_runtime/limits.py
      - src/ways_runtime/matching
      - src/ways_runtime/places.py
      - src/ways_runtime/problems.py
      - src/ways_runtime/registry.py
      - src/ways_runtime/review/evaluation.py
      - src/ways_runtime/review/figures.py
      - src/ways_runtime/review/goldens.py
      - src/ways_runtime/review/locales.py
      - src/ways_runtime/rules
      - src/ways_runtime/scan
      - src/ways_runtime/settings.py
      - src/ways_runtime/text
      - src/ways_runtime/values.py
      - reports/README.md
    params:
      - gate
      - lanes
    outs:
      - data/interim/verdict.json

  ship:
    cmd: ways-pipeline stage ship
    deps:
      - data/interim/candidate
      - data/interim/rule
      - data/interim/verdict.json
      - pipeline/ways_pipeline/params.py
      - pipeline/ways_pipeline/paths.py
      - pipeline/ways_pipeline/stages/ship.py
      - pipeline/ways_pipeline/thin.py
      - src/ways_runtime/bundle
      - src/ways_runtime/files.py
      - src/ways_runtime/library
      - src/ways_runtime/limits.py
      - src/ways_runtime/places.py
      - src/ways_runtime/problems.py
      - src/ways_runtime/registry.py
      - src/ways_runtime/review/figures.py
      - src/ways_runtime/review/locales.py
      - src/ways_runtime/scan/embedded.py
      - src/ways_runtime/scan/repository.py
      - src/ways_runtime/settings.py
      - src/ways_runtime/text/chunk.py
      - src/ways_runtime/text/excerpt.py
      - src/ways_runtime/text/mask.py
      - src/ways_runtime/text/reduce.py
      - src/ways_runtime/text/safe.py
      - src/ways_runtime/text/words.py
      - src/ways_runtime/values.py
    outs:
      - data/bundle:
          persist: true
      - data/ways-bundle.tar.gz:
          persist: true

plots:
  - ROC:
      template: linear
      x: false_positive_rate
      y:
        reports/plots/roc-en.csv: true_positive_rate
        reports/plots/roc-multi.csv: true_positive_rate
  - Reliability:
      template: linear
      x: predicted
      y:
        reports/plots/reliability-en.csv: [observed, ideal]
        reports/plots/reliability-multi.csv: observed
  - Calibration curve:
      template: linear
      x: cosine
      y:
        reports/plots/curve-en.csv: probability
        reports/plots/curve-multi.csv: probability
