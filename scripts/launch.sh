# Sourced by both launchers, with the command line's arguments.

# Spark is on the class path only for those who ask for workers.
with_spark=
for argument in "$@"; do
  case $argument in
    --workers | --workers=*) with_spark=1 ;;
    --master | --master=*) with_master=1 ;;
  esac
done
if [ -n "$with_spark" ] && [ -z "${with_master:-}" ]; then export SPARK_LOCAL_IP=127.0.0.1; fi
read -r -a options <<<"${MILLRACE_OPTS:-}"
