# Judge a checkpoint, as the config's model `candidate`. Unpause the nightly schedule, or start it from a training job.
# The ML runtime has MLflow's client.
resources:
  jobs:
    gate:
      name: ravenry gate
      max_concurrent_runs: 1
      schedule:
        quartz_cron_expression: 0 0 3 * * ?
        timezone_id: UTC
        pause_status: PAUSED
      parameters:
        - name: checkpoint
          default: ${var.checkpoint}
        - name: label
          default: "{{job.start_time.iso_date}}"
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
              - --model=candidate={{job.parameters.checkpoint}}
              - --label={{job.parameters.label}}
              - --refresh-key={{job.parameters.label}}
              - --history=${var.storage}/gate-history
              - --mlflow=${var.experiment}
              - --out=${var.storage}/gate
          libraries:
            - whl: ../dist/*.whl
            - whl: ${var.spacy_wheel}
            - pypi:
                package: spacy>=3.8,<4
            - pypi:
                package: nltk>=3.9
            - pypi:
                package: openai>=1.60
