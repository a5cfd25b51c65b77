# Sourced by the launchers. Starts the JVM with its ahead-of-time cache, which holds loaded classes
# and the profiles of hot methods. The cache is made on first use, and is safe to delete.

start_cache_flags=@${BASH_SOURCE[0]%/*}/start-cache.options

# wants_start_cache [JVM_OPTIONS]: the JVM refuses to start with both our cache and the user's own.
wants_start_cache() {
  case "$* ${MILLRACE_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-}" in *-Xshare* | *AOT* | *Shared* | *Archive*) return 1 ;; esac
  [ "${MILLRACE_START_CACHE:-1}" != 0 ]
}

# size_young_heap JVM_OPTIONS: sets $young to the flags for the cores that the JVM will use.
# Each collection stops all threads and copies what they hold, so collections must not come more often with more cores.
# The flags also keep the heap from shrinking below that size. Unlike -Xms, they give way to a smaller -Xmx.
size_young_heap() {
  local cores quota period
  cores=$(OMP_NUM_THREADS= OMP_THREAD_LIMIT= nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null) || cores=2
  if read -r quota period 2>/dev/null </sys/fs/cgroup/cpu.max && [ "$quota" != max ] && ((quota < cores * period)); then
    cores=$(((quota + period - 1) / period))
  fi
  if [[ $* =~ .*ActiveProcessorCount=([1-9][0-9]*) ]]; then cores=${BASH_REMATCH[1]}; fi
  young=$((cores < 64 ? 40 + 48 * cores : 3112))
  young=("-XX:NewSize=${young}m" "-XX:MaxNewSize=${young}m")
}

# exec_java JAVA_FOLDER CACHE MAIN_CLASS [ARGS]: runs with $flags and MILLRACE_OPTS, and with the cache if there is one.
exec_java() {
  local options young
  size_young_heap "${flags[*]} ${MILLRACE_OPTS:-}"
  flags=("${young[@]}" "${flags[@]}")
  [ -z "${MILLRACE_OPTS:-}" ] || read -r -a options <<<"$MILLRACE_OPTS"
  [ ! -s "$2" ] || flags=("$start_cache_flags" "-XX:AOTCache=$2" "${flags[@]}")
  exec "$1/bin/java" "${flags[@]}" ${options[@]+"${options[@]}"} "${@:3}"
}

# Writes the cache $1. If that fails it leaves an empty file, so that no later run waits for it again.
make_start_cache() (
  cache=$1
  shift
  # A second launcher goes on without the cache, and does not wait.
  if command -v flock >/dev/null; then exec 9<"${cache%/*}" && flock -n 9 || exit 0; fi
  scratch=$(mktemp -d) || exit 0
  trap 'rm -rf "$scratch" "$cache.$$" "$cache.$$.config"' EXIT
  [ ! -t 2 ] || echo "millrace: preparing a faster start (once, for a few seconds)" >&2
  "$JAVA_HOME/bin/java" "$@" "$start_cache_flags" "-XX:AOTCacheOutput=$cache.$$" \
    dev.millrace.cli.Rehearsal "$scratch" </dev/null >/dev/null 2>&1 || : >"$cache.$$" || exit 0
  # A jar may be dated in the future, and must not make the cache look stale for ever.
  for jar in "${jars[@]}"; do [ ! "$jar" -nt "$cache.$$" ] || touch -r "$jar" "$cache.$$"; done
  mv -f "$cache.$$" "$cache"
)

# start_java FOLDER JVM_OPTIONS_FILE MAIN_CLASS [ARGS]
# Runs with $class_path and MILLRACE_OPTS. The cache goes into FOLDER, and an empty FOLDER means no cache.
start_java() {
  local folder=$1 flags=("@$2" -cp "$class_path") jars jar cache=
  shift 2
  if [ -n "$folder" ] && wants_start_cache; then
    cache=$folder/start-$(cksum - "$JAVA_HOME/release" "${flags[0]#@}" <<<"$class_path" | cksum | cut -d ' ' -f 1).aot
    IFS=: read -r -a jars <<<"$class_path"
    for jar in "${jars[@]}"; do
      if [ "$jar" -nt "$cache" ]; then
        if mkdir -p "$folder" 2>/dev/null && [ -w "$folder" ]; then make_start_cache "$cache" "${flags[@]}" || true; fi
        break
      fi
    done
  fi
  exec_java "$JAVA_HOME" "$cache" "$@"
}
