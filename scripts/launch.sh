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

# Cloud clients ask a metadata address for credentials. That is allowed only on their own cloud's machines.
vendor=$(cat /sys/class/dmi/id/sys_vendor 2>/dev/null || true)
case $vendor in Google*) ;; *) export NO_GCE_CHECK=${NO_GCE_CHECK:-true} ;; esac
case $vendor in Amazon*) ;; *) export AWS_EC2_METADATA_DISABLED=${AWS_EC2_METADATA_DISABLED:-true} ;; esac

# With no locale set, as in Docker and cron, the JVM would take arguments and file names for ASCII.
case $(locale charmap 2>/dev/null) in '' | ANSI_X3.4-1968 | US-ASCII | ASCII) export LC_ALL=C.UTF-8 ;; esac
