# Sourced by the launchers. Sets JAVA_HOME to a JDK 25 or newer, or exits and says how to get one.

java_major() {
  sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release" 2>/dev/null
}

is_usable_jdk() {
  local major
  major=$(java_major "$1") && [ -x "$1/bin/javac" ] && [ "${major:-0}" -ge 25 ]
}

find_java() {
  local candidate on_path=""
  if command -v java >/dev/null; then
    on_path=$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")
  fi
  for candidate in "${JAVA_HOME:-}" "$on_path" /usr/lib/jvm/* /usr/java/* /opt/java/* \
    "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/* \
    /Library/Java/JavaVirtualMachines/*/Contents/Home /opt/homebrew/opt/openjdk*/libexec/*/Contents/Home; do
    if [ -n "$candidate" ] && is_usable_jdk "$candidate"; then
      export JAVA_HOME=$candidate
      return
    fi
  done
  echo "millrace: JDK 25 or newer is needed, and none was found. Install one (for example" \
    "Temurin 25 from adoptium.net, or 'sdk install java 25-tem'), and set JAVA_HOME to it." >&2
  exit 1
}

find_java

export TF_CPP_MIN_LOG_LEVEL=${TF_CPP_MIN_LOG_LEVEL:-3}
