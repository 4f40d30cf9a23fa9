stages:
  # For each stage below, this lists the modules that it imports, with their hashes. A stage depends
  # on its own list, so a change to a module reruns only the stages that use it.
  code:
    cmd: ways-pipeline stage code
    deps:
      - src/ways_runtime
      - pipeline/ways_pipeline
    outs:
      - data/interim/code

  parse:
    cmd: ways-pipeline stage parse
    deps:
      - data/interim/code/parse
      - data/ways
      - data/probes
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
        - data/interim/code/encoder
      params:
        - encoder
        - lanes.${key}.model
        - lanes.${key}.revision
        - lanes.${key}.word_table
      outs:
        - data/interim/encoders/${key}

  tune_encoder:
    foreach: ${lanes}
    do:
      cmd: ways-pipeline stage tune_encoder ${key}
      deps:
        - data/interim/code/tune_encoder
        - data/interim/encoders/${key}
      params:
        - tune_encoder
      outs:
        - data/interim/encoders/tuned-${key}
        # Tuning takes twenty minutes, so its result is kept in git. Delete it to tune again.
        - data/encoder/${key}:
            cache: false
            persist: true

  embed:
    foreach: ${lanes}
    do:
      cmd: ways-pipeline stage embed ${key}
      deps:
        - data/interim/code/embed
        - data/interim/encoders/${key}
        - data/interim/encoders/tuned-${key}
        - data/interim/ways.parquet
      params:
        - text
      outs:
        - data/interim/vectors/${key}

  calibrate:
    foreach: ${lanes}
    do:
      cmd: ways-pipeline stage calibrate ${key}
      deps:
        - data/interim/code/calibrate
        - data/interim/encoders/${key}
        - data/interim/probes.parquet
        - data/interim/vectors/${key}
        - data/interim/ways.parquet
      params:
        - bootstrap
        - calibrate
        - text
      outs:
        - data/interim/calibration/${key}

  assemble:
    cmd: ways-pipeline stage assemble
    deps:
      - data/interim/code/assemble
      - data/interim/calibration
      - data/interim/encoders
      - data/interim/vectors
      - data/interim/ways.parquet
      - data/ways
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
      - data/interim/code/fit_rule
      - data/interim/candidate
      - data/interim/turns.parquet
    params:
      - fit_rule
      - tune_encoder.source
    outs:
      - data/interim/rule

  fit_sections:
    cmd: ways-pipeline stage fit_sections
    deps:
      - data/interim/code/fit_sections
      - data/interim/encoders/en
    params:
      - bootstrap
      - fit_sections
    outs:
      - data/interim/sections

  evaluate:
    cmd: ways-pipeline stage evaluate
    deps:
      - data/interim/code/evaluate
      - data/interim/candidate
      - data/interim/rule
      - data/interim/turns.parquet
    params:
      - bootstrap
      - evaluate
    outs:
      - data/interim/evaluation.json
      - data/interim/decisions.parquet

  report:
    cmd: ways-pipeline stage report
    deps:
      - data/interim/code/report
      - data/interim/calibration
      - data/interim/candidate
      - data/interim/decisions.parquet
      - data/interim/evaluation.json
      - data/interim/parse.json
      - data/interim/probes.parquet
      - data/interim/rule
      - data/interim/sections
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
      - reports/metrics.json:
          cache: false
      - reports/verdicts.json:
          cache: false
      - reports/details:
          cache: false
      - reports/figures:
          cache: false
      - reports/plots:
          cache: false
    metrics:
      - reports/headline.json:
          cache: false

  gate:
    cmd: ways-pipeline stage gate
    deps:
      - data/interim/code/gate
      - data/interim/calibration
      - data/interim/evaluation.json
      - data/interim/sections
      - reports/README.md
    params:
      - gate
      - lanes
    outs:
      - data/interim/verdict.json

  ship:
    cmd: ways-pipeline stage ship
    deps:
      - data/interim/code/ship
      - data/interim/candidate
      - data/interim/rule
      - data/interim/sections
      - data/interim/verdict.json
    outs:
      - data/bundle:
          persist: true
      - data/ways-bundle.tar.gz:
          persist: true

plots:
  - Precision and recall of the default rule:
      template: linear
      x: recall
      y:
        reports/plots/precision-recall.csv: precision
  - Reliability of the default rule:
      template: linear
      x: predicted
      y:
        reports/plots/reliability.csv: [observed, ideal]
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
