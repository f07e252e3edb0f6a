# Every Saturday, test on GPUs which windows of the corpus two models have memorized, and compare the models.
resources:
  jobs:
    memorization:
      name: ravenry memorization
      max_concurrent_runs: 1
      schedule:
        quartz_cron_expression: 0 0 3 ? * SAT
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
        - task_key: memorization
          job_cluster_key: gpu
          max_retries: 1
          python_wheel_task:
            package_name: ravenry
            entry_point: ravenry
            parameters:
              - memorization
              - --corpus=${var.corpus}
              - --model=baseline=${var.baseline_model}
              - --model=model=${var.model}
              - --samples=20000
              - --format=delta
              - --out=${var.storage}/memorization
          libraries:
            - whl: ../dist/*.whl
        - task_key: compare
          depends_on:
            - task_key: memorization
          job_cluster_key: gpu
          python_wheel_task:
            package_name: ravenry
            entry_point: ravenry
            parameters:
              - compare
              - ${var.storage}/memorization
              - --baseline=baseline
              - --format=delta
              - --out=${var.storage}/compare
          libraries:
            - whl: ../dist/*.whl
