"""N-gram tables with plain Spark: NGram, explode and groupBy, a line at a time.

python -m benchmarks.peer_spark_ngrams TEXT K OUT
"""

import sys
from functools import reduce

from pyspark.ml.feature import NGram
from pyspark.sql import functions as F

from ravenry.runtime import local_spark


def main(text: str, k: int, out: str) -> None:
    spark = local_spark.start({"spark.sql.files.maxPartitionBytes": "16m"})  # the same JVM settings as ravenry's
    lines = spark.read.text(text).select(F.filter(F.split("value", r"\s+"), lambda word: word != "").alias("tokens"))
    ngrams = [
        NGram(n=n, inputCol="tokens", outputCol="ngrams")
        .transform(lines)
        .select(F.lit(n).alias("n"), F.explode("ngrams").alias("ngram"))
        for n in range(1, k + 1)
    ]
    counts = reduce(lambda left, right: left.unionAll(right), ngrams).groupBy("n", "ngram").count()
    counts.write.mode("overwrite").parquet(out, compression="zstd")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
