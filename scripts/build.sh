# Sourced by ./millrace and ./dev, with $root set to the checkout.

. "$root/scripts/find-java.sh"

# Runs an installed Maven, or else the wrapper, which downloads one.
maven() (
  cd "$root" || exit
  # A build ends before the optimizing compiler repays the core that it takes.
  export MAVEN_OPTS="-XX:TieredStopAtLevel=1 --sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED ${MAVEN_OPTS:-}"
  set -- ${MILLRACE_GPU:+-Dtensorflow.platform=linux-x86_64-gpu} "$@"
  if command -v mvn >/dev/null; then mvn -B -ntp "$@"; else ./mvnw -B -ntp "$@"; fi
)

# The folders of the modules that are published as libraries.
libraries=(core formats/{arrow,codecs,delta,iceberg,image,json,parquet,tokenizer,webdataset} storage/{gcs,hadoop,huggingface,s3} loader training/train training/auto ecosystems/spark ecosystems/djl)

is_built() {
  local stamp=$root/$1/target/built
  [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$root${MILLRACE_GPU:+ gpu}" ] &&
    [ -z "$(find "$root"/pom.xml "$root"/{*,*/*}/pom.xml "$root"/{*,*/*}/src/main -newer "$stamp" -print -quit 2>/dev/null)" ]
}

# Builds a module if its sources are newer than its jar, and sets $class_path.
build() {
  local module=$1 log
  if ! is_built "$module"; then
    (
      # Two first runs at once must not build into the same folders.
      if command -v flock >/dev/null; then exec 9<"$root/pom.xml" && flock 9; fi
      is_built "$module" && exit
      echo "millrace: building (the first time, this downloads a few hundred MB)" >&2
      log=$(maven -q -pl "$module" -am -Dmaven.test.skip=true package 2>&1 </dev/null) || {
        printf '%s\nmillrace: the build failed\n' "$log" >&2
        exit 1
      }
      printf '%s\n' "$root${MILLRACE_GPU:+ gpu}" >"$root/$module/target/built"
    ) || exit 1
  fi
  # The jar of an earlier version may still lie there.
  local jar newest=
  for jar in "$root/$module"/target/millrace-"${module##*/}"-*[0-9].jar; do
    if [ -z "$newest" ] || [ "$jar" -nt "$newest" ]; then newest=$jar; fi
  done
  class_path=$newest:$(cat "$root/$module/target/class-path")
}

# Sets $class_path to the command line's jars, and $spark_path to what Spark adds: first our own jars, and then Spark's.
# The jars before Spark's are those that are sent to a cluster.
build_with_spark() {
  local all jar ours= sparks=
  build cli-spark
  IFS=: read -r -a all <<<"$class_path"
  build cli
  for jar in "${all[@]}"; do
    case :$class_path: in *":$jar:"*) continue ;; esac
    case ${jar##*/} in millrace-*) ours=$ours$jar: ;; *) sparks=$sparks$jar: ;; esac
  done
  spark_path=$ours${sparks%:}
}
