# Every Sunday, parse the corpus on GPUs. Only sentences that have no stored parse are parsed.
resources:
  jobs:
    parse:
      name: ravenry parse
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
        - task_key: parse
          job_cluster_key: gpu
          max_retries: 1
          python_wheel_task:
            package_name: ravenry
            entry_point: ravenry
            parameters:
              - parse
              - --corpus=${var.corpus}
              - --device=cuda
              - --format=delta
              - --out=${var.storage}/parses
          libraries:
            - whl: ../dist/*.whl
            - whl: ${var.spacy_wheel}
            - pypi:
                package: spacy>=3.8,<4
            - pypi:
                package: cupy-cuda12x
            - pypi:
                package: nltk>=3.9
