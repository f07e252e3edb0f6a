# Every night, add the corpus's new files to the index.
resources:
  jobs:
    index:
      name: ravenry index
      max_concurrent_runs: 1
      schedule:
        quartz_cron_expression: 0 0 1 * * ?
        timezone_id: UTC
      job_clusters:
        - job_cluster_key: cpu
          new_cluster:
            spark_version: ${var.runtime}
            node_type_id: ${var.node_type}
            num_workers: ${var.workers}
            data_security_mode: SINGLE_USER
      tasks:
        - task_key: index
          job_cluster_key: cpu
          max_retries: 1
          python_wheel_task:
            package_name: ravenry
            entry_point: ravenry
            parameters:
              - index
              - --corpus=${var.corpus}
              - --format=delta
              - --append
              - --out=${var.storage}/index
          libraries:
            - whl: ../dist/*.whl
