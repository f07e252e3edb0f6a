#!/bin/sh
# Run a job with spark-submit, in the environment that deploy/pack.sh made.
#
# Usage: deploy/submit.sh [--profile NAME] [--environment DIR] [SPARK-SUBMIT OPTION...] jobs/JOB.py [ARGUMENT...]
#   --profile NAME      local, cluster (the default) or gpu, from conf/; or a properties file of your own.
#   --environment DIR   Default: dist/environment
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
profile=cluster
environment=$source/dist/environment
refuse() { echo "$1" >&2; exit 2; }
while :; do
    case ${1:---help} in
        --profile) profile=${2:?--profile needs a name}; shift 2 ;;
        --environment) environment=${2:?--environment needs a folder}; shift 2 ;;
        -h | --help) sed -n '2,/^set /s/^# \{0,1\}//p' "$0"; exit 0 ;;
        *) break ;;
    esac
done
properties=$source/conf/spark-$profile.conf
[ -f "$properties" ] || properties=$profile
[ -f "$properties" ] || refuse "There is no profile $profile. Choose local, cluster or gpu, or name a file."
[ -x "$environment/bin/python" ] || refuse "There is no packed environment in $environment. Run deploy/pack.sh first."
environment=$(cd "$environment" && pwd)
submit=${SPARK_HOME:+$SPARK_HOME/bin/}spark-submit
command -v "$submit" >/dev/null || refuse "Cannot find $submit. Put it on the PATH, or set SPARK_HOME."

setting() { sed -n "s/^$1[ =][ =]*//p" "$properties"; }
master=$(setting spark.master)
mode=$(setting spark.submit.deployMode)
previous=""
for argument; do
    case $previous$argument in
        --master=* | --conf=spark.master=*) master=${argument##*=} ;;
        --deploy-mode=* | --conf=spark.submit.deployMode=*) mode=${argument##*=} ;;
        --archives=*) refuse "--archives would replace the packed environment. Use spark-submit itself for that." ;;
        *.py) break ;;
    esac
    case $argument in --master | --deploy-mode | --conf | --archives) previous=$argument= ;; *) previous="" ;; esac
done

driver=$environment/bin/python
[ "$mode" != cluster ] || driver=./environment/bin/python
case $master in
    "") refuse "Say where to run, with --master or with --profile local." ;;
    local | local\[*) set -- --conf "spark.pyspark.python=$driver" "$@" ;;
    *) set -- --archives "$environment.tar.gz#environment" --conf spark.pyspark.python=./environment/bin/python "$@" ;;
esac
# Without --load-spark-defaults, a properties file would hide the site's own spark-defaults.conf.
exec "$submit" --properties-file "$properties" --load-spark-defaults --conf "spark.pyspark.driver.python=$driver" "$@"
