# Every Monday, run the audits that the config file names. API models are asked afresh, except in a repair on that day.
resources:
  jobs:
    audit:
      name: ravenry audit
      max_concurrent_runs: 1
      schedule:
        quartz_cron_expression: 0 0 5 ? * MON
        timezone_id: UTC
      job_clusters:
        - job_cluster_key: cpu
          new_cluster:
            spark_version: ${var.ml_runtime}
            node_type_id: ${var.node_type}
            num_workers: ${var.workers}
            data_security_mode: SINGLE_USER
      tasks:
        - task_key: audit
          job_cluster_key: cpu
          # Databricks retries every failure alike, whatever its exit status, and so would retry a crossed threshold.
          max_retries: 0
          python_wheel_task:
            package_name: ravenry
            entry_point: ravenry
            parameters:
              - audit
              - --config=${var.audit_config}
              - --out=${var.storage}/audit
              - --refresh-key={{job.start_time.iso_date}}
          libraries:
            - whl: ../dist/*.whl
            - whl: ${var.spacy_wheel}
            - pypi:
                package: spacy>=3.8,<4
            - pypi:
                package: nltk>=3.9
            - pypi:
                package: openai>=1.60
