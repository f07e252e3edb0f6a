# Every Sunday, test on GPUs whether a model completes the personal data and keys of the corpus.
resources:
  jobs:
    privacy:
      name: ravenry privacy
      max_concurrent_runs: 1
      schedule:
        quartz_cron_expression: 0 0 3 ? * SUN
        timezone_id: UTC
      job_clusters:
        - job_cluster_key: gpu
          new_cluster:
            spark_version: ${var.gpu_runtime}
            node_type_id: ${var.gpu_node_type}
            num_workers: ${var.workers}
            data_security_mode: SINGLE_USER
            spark_conf:
              spark.task.resource.gpu.amount: "1"
      tasks:
        - task_key: privacy
          job_cluster_key: gpu
          max_retries: 1
          python_wheel_task:
            package_name: ravenry
            entry_point: ravenry
            parameters:
              - privacy
              - --corpus=${var.corpus}
              - --model=model=${var.model}
              - --samples=20000
              - --format=delta
              - --out=${var.storage}/privacy
          libraries:
            - whl: ../dist/*.whl
